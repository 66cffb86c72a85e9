"""Queries about jobs, on SQLite."""

from __future__ import annotations

import heapq
import json
from pathlib import Path
from typing import Any

from ...storage.reading import SqliteQueries
from ...storage.sql import Queries
from ...storage.sqlite import SqliteStore, Step
from ..constants import UPCOMING_SAMPLE
from ..record import Job, Stored
from ..views import Slice, Source
from .tables import SCHEMA

_SQL = Queries(Path(__file__).parent / "queries.sql")
_TOP = 2**62


class SqliteJobQueries(SqliteQueries):
    def __init__(self, store: SqliteStore) -> None:
        super().__init__(store, SCHEMA)

    def sizes(self, states: tuple[str, ...]) -> list[tuple[str, str, int]]:
        with self._store.step(SCHEMA, write=False) as step:
            return sorted(_sizes(step, states))

    def label_size(self, label: str) -> int:
        return sum(size for (size,) in self._rows(_SQL.size, (label,)))

    def slice(self, source: Source, before: int | None, count: int) -> Slice:
        top, floor, skipped = _TOP if before is None else before, 0, set(source.skipped)
        with self._store.step(SCHEMA, write=False) as step:
            sizes = () if source.label else _sizes(step, source.states)
            names = [source.label] if source.label else [f"{s}:{kind}" for s, kind, _ in sizes if kind not in skipped]
            highest: list[int] = []
            for name in names:
                highest = heapq.nlargest(count, highest + step.column(_SQL.positions, (name, floor, top, count)))
                floor = highest[-1] if len(highest) == count else 0
            rows = [row for name in names for row in step.execute(_SQL.between, (name, floor, top, step.now))]
        jobs = {
            job_id: Stored.load({"record": record, "history": history, "failure": failure})
            for _, job_id, text, history, failure in sorted(rows, key=lambda row: row[:2], reverse=True)
            if (record := _readable(job_id, text))
        }
        return Slice(list(jobs.values()), floor if len(highest) == count else None)

    def expired(self, start: int, count: int) -> tuple[list[Job], bool]:
        rows = self._rows(_SQL.expired, (self._store.now(), count, start))
        return _jobs(rows), len(rows) == count

    def overdue(self, due_by: int) -> tuple[int, int, int | None]:
        [(expired, overdue, oldest)] = self._rows(_SQL.overdue, (self._store.now(), due_by))
        return expired, overdue, oldest

    def payload(self, job_id: str) -> str | None:
        rows = self._rows(_SQL.payload, (job_id, self._store.now()))
        return rows[0][0] or None if rows else None

    def upcoming(self, count: int) -> list[Job]:
        return _jobs(self._rows(_SQL.upcoming, (UPCOMING_SAMPLE, count)))

    def unpublished(self, brokers: list[str]) -> list[int]:
        return [self._rows(_SQL.unpublished, (broker,))[0][0] for broker in brokers]


def _sizes(step: Step, states: tuple[str, ...]) -> list[tuple[str, str, int]]:
    return [
        (state, name.partition(":")[2], size)
        for state in states
        for name, size in step.execute(_SQL.sizes, {"state": state}).fetchall()
    ]


def _jobs(rows: list[tuple[str, str]]) -> list[Job]:
    return [Job.load(job_id, record) for job_id, text in rows if (record := _readable(job_id, text))]


def _readable(job_id: str, text: str) -> dict[str, Any] | None:
    try:
        record = json.loads(text)
    except ValueError:
        return None
    return record | {"id": job_id} if isinstance(record, dict) and {"task", "route", "state"} <= record.keys() else None
