"""The table of schedules on SQLite, as ``engine/tables.py`` describes it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, closing
from pathlib import Path

from ...jobs.sql.tables import SqlTable
from ...storage.sql import Queries
from ..engine.tables import DueRow

SQL = Queries(Path(__file__).parent / "schedules.sql")


class SqlTables(SqlTable):
    def next_due_time(self, broker: str) -> int | None:
        return self._number(SQL.next_time, broker)

    def due(self, broker: str, time: int, count: int) -> AbstractContextManager[Iterable[DueRow]]:
        return closing(self._step.execute(SQL.due, (broker, time, count)))

    def records(self, ids: Sequence[str]) -> list[str]:
        return [text for one in ids for text in self._step.column(SQL.record, (one,))]

    def records_between(self, after: str, before: str, count: int) -> list[str]:
        return self._step.column(SQL.page, (after, before, count))

    def stamp(self, schedule_id: str) -> str | None:
        return self._text(SQL.stamp, schedule_id)

    def draft(self, schedule_id: str) -> str | None:
        return self._text(SQL.draft, schedule_id)

    def save(self, schedule_id: str, broker: str, due: int | None, stamp: str, record: str, draft: str | None) -> None:
        row = {"id": schedule_id, "broker": broker, "due": due, "stamp": stamp, "record": record, "draft": draft}
        self._step.execute(SQL.save, row)

    def delete(self, schedule_id: str) -> None:
        self._step.execute(SQL.delete, (schedule_id,))

    def delete_draft(self, schedule_id: str) -> None:
        self._step.execute(SQL.delete_draft, (schedule_id,))

    def clear_due_times(self, ids: Sequence[str]) -> None:
        self._step.executemany(SQL.set_aside, [(one,) for one in ids])
