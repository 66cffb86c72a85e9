"""The table of schedules on SQLite, as ``engine/tables.py`` describes it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, closing
from pathlib import Path

from ...storage.sql import Queries, Schema
from ...storage.sqlite import Step
from ..engine.tables import DueRow

SCHEMA = Schema("schedules", Path(__file__).parent / "migrations")
SQL = Queries(Path(__file__).parent / "schedules.sql")


class SqlTables:
    def __init__(self, step: Step) -> None:
        self._step, self.now = step, step.now

    def notify(self, topic: str) -> None:
        self._step.notify(topic)

    def number(self, name: str) -> int | None:
        value: int | None = self._step.get(name)
        return value

    def set_number(self, name: str, value: int) -> None:
        self._step.set(name, value)

    def next_due_time(self, broker: str) -> int | None:
        time: int | None = self._step.value(SQL.next_time, (broker,))
        return time

    def due(self, broker: str, count: int) -> AbstractContextManager[Iterable[DueRow]]:
        return closing(self._step.execute(SQL.due, (broker, self.now, count)))

    def records(self, ids: Sequence[str]) -> list[str]:
        return [text for one in ids for text in self._step.column(SQL.record, (one,))]

    def records_between(self, after: str, before: str, count: int) -> list[str]:
        return self._step.column(SQL.page, (after, before, count))

    def stamp(self, schedule_id: str) -> str | None:
        stamp: str | None = self._step.value(SQL.stamp, (schedule_id,))
        return stamp

    def draft(self, schedule_id: str) -> str | None:
        draft: str | None = self._step.value(SQL.draft, (schedule_id,))
        return draft

    def save(self, schedule_id: str, broker: str, due: int | None, stamp: str, record: str, draft: str | None) -> None:
        row = {"id": schedule_id, "broker": broker, "due": due, "stamp": stamp, "record": record, "draft": draft}
        self._step.execute(SQL.save, row)

    def delete(self, schedule_id: str) -> None:
        self._step.execute(SQL.delete, (schedule_id,))

    def delete_draft(self, schedule_id: str) -> None:
        self._step.execute(SQL.delete_draft, (schedule_id,))

    def clear_due_times(self, ids: Sequence[str]) -> None:
        self._step.executemany(SQL.set_aside, [(one,) for one in ids])
