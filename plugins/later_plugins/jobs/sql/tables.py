"""The tables that ``engine/tables.py`` asks for."""

from __future__ import annotations

import json
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from ...storage.sql import Queries, Schema
from ...storage.sqlite import Step
from ..constants import LARGE
from ..engine.tables import Indexes, Row, ShareToDelete, Tables, Text
from ..record import Job
from ..takings import Worker

SCHEMA = Schema("jobs", Path(__file__).parent / "migrations")
SQL = Queries(Path(__file__).parent / "jobs.sql")


def tables_of(step: Step) -> Tables:
    return Tables(
        SqlJobTable(step),
        SqlListTable(step),
        SqlIndexTable(step),
        SqlCounterTable(step),
        SqlKeyTable(step),
        SqlWorkerTable(step),
    )


class SqlTable:
    def __init__(self, step: Step) -> None:
        self._step = step

    def _row(self, query: str, *parameters: object) -> tuple[Any, ...] | None:
        rows = self._step.execute(query, parameters).fetchall()
        return rows[0] if rows else None

    def _text(self, query: str, *parameters: object) -> str | None:
        text: str | None = self._step.value(query, parameters)
        return text

    def _number(self, query: str, *parameters: object) -> int | None:
        number: int | None = self._step.value(query, parameters)
        return number

    def _delete_some(self, share: ShareToDelete, sizes: str, delete: str, *parameters: object) -> None:
        """Delete a step's share of the rows whose rowids and sizes a query selects."""
        with closing(self._step.execute(sizes, parameters)) as rows:
            rowids = share(rows)
        self._step.executemany(delete, [(rowid,) for rowid in rowids])


class SqlJobTable(SqlTable):
    def load(self, job_id: str) -> tuple[str, Row] | None:
        for record, *columns in self._step.execute(SQL.load, (job_id,)).fetchall():
            return record, Row(*columns)
        return None

    def write(self, job: Job, record: str, row: Row, indexes: Indexes) -> None:
        for name in ("payload", "first") if job.large else ():
            if len(text := getattr(row, name) or "") > LARGE:
                self._step.execute(SQL.save_apart, (job.id, name, text))
                setattr(row, name, b"")
        columns = (
            *(job.route, *indexes, record),
            *(row.history, job.list and row.rank, row.taken, row.failure, row.value, row.payload, row.first),
        )
        if row.locator is None:
            row.locator = self._step.execute(SQL.insert, (*columns, job.id)).lastrowid
        else:
            self._step.execute(SQL.update, (*columns, row.locator))

    def delete(self, job_id: str) -> None:
        self._step.execute(SQL.delete, (job_id,))

    def unindex(self, job_id: str) -> None:
        self._step.execute(SQL.unindex, (job_id,))

    def large_text(self, job_id: str, name: Text) -> str | None:
        return self._text(SQL.load_apart, job_id, name)

    def delete_large_texts(self, job_id: str) -> None:
        self._step.execute(SQL.delete_apart, (job_id,))

    def page(self, after: int) -> Sequence[tuple[int, str]]:
        return self._step.execute(SQL.page, (after,)).fetchall()

    def due(self, time: int, count: int) -> list[str]:
        return self._step.column(SQL.due, (time, count))

    def next_due(self) -> int | None:
        return self._number(SQL.next_time)

    def expired(self, time: int, count: int) -> list[str]:
        return self._step.column(SQL.expired, (time, count))

    def taken(self, token: str) -> list[str]:
        return self._step.column(SQL.taken, (token,))


class SqlListTable(SqlTable):
    def first(self, name: str, least_rank: int, count: int) -> Sequence[tuple[str, int]]:
        return self._step.execute(SQL.listed, (name, least_rank, count)).fetchall()

    def names(self, start: str) -> list[str]:
        found, name, end = [], start, start + chr(0x10FFFF)
        while name := self._step.value(SQL.next_list, (name, end)):
            found.append(name)
        return found

    def progress(self, route: str, priority: int) -> tuple[int, int] | None:
        return self._row(SQL.progress, route, priority)

    def set_progress(self, route: str, priority: int, published: int, moved: int) -> None:
        self._step.execute(SQL.note_progress, (route, priority, published, moved))

    def tidy_progress(self) -> None:
        self._step.execute(SQL.tidy_progress)


class SqlIndexTable(SqlTable):
    def add(self, name: str, position: int, job_id: str) -> None:
        self._step.execute(SQL.add_entry, (name, position, job_id))

    def remove(self, name: str, position: int, job_id: str) -> None:
        self._step.execute(SQL.remove_entry, (name, position, job_id))


class SqlCounterTable(SqlTable):
    def add(self, name: str, amount: int) -> bool:
        return bool(self._step.execute(SQL.count, (amount, name)).rowcount)

    def begin(self, name: str, amount: int) -> None:
        self._step.set(name, f"1 {amount}")


class SqlKeyTable(SqlTable):
    def holder(self, key: str) -> str | None:
        return self._text(SQL.key_holder, key)

    def take(self, key: str, job_id: str) -> None:
        self._step.execute(SQL.take_key, (key, job_id))

    def free(self, key: str, job_id: str) -> None:
        self._step.execute(SQL.free_key, (key, job_id))


class SqlWorkerTable(SqlTable):
    def live(self, now: int) -> list[Worker]:
        rows = self._step.execute(SQL.workers, (now,)).fetchall()
        return [Worker(worker_id, name, json.loads(routes), *rest) for worker_id, name, routes, *rest in rows]

    def count(self, now: int, route: str, other: str | None = None) -> int:
        return int(self._step.value(SQL.count_workers, (route, now, other, now)))

    def add(self, worker: Worker, expires: int) -> None:
        rows = [(route, worker.id, worker.name, expires, worker.tasks) for route in worker.routes]
        self._step.executemany(SQL.add_worker, rows)

    def forget(self, worker_id: str, now: int) -> None:
        self._step.execute(SQL.forget_workers, (worker_id, now))
