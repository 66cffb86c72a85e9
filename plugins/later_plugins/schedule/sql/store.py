"""``ScheduleStore`` on SQLite: each method runs a step of the engine."""

from __future__ import annotations

from collections.abc import Sequence

from ...jobs.sql.steps import SqliteSteps
from ..engine import steps
from ..pages import PAGE, DueSchedules, readable, readable_due
from ..record import Change, Record
from . import SCHEMA
from .tables import SqlTables


class SqliteSchedules(SqliteSteps):
    def look(self, broker: str, budget: int) -> DueSchedules:
        due = self._in_transaction(lambda step: steps.look(step, SqlTables(step), broker, budget), SCHEMA, write=False)
        return DueSchedules(due.now, readable_due(self, broker, due.rows), due.next, due.edits, due.since)

    def set_aside(self, broker: str, ids: Sequence[str]) -> None:
        self._transact(lambda jobs: steps.set_aside(jobs, SqlTables(jobs.step), ids))

    def read(self, ids: Sequence[str]) -> list[Record]:
        texts = self._in_transaction(lambda step: SqlTables(step).records(ids), SCHEMA, write=False)
        return readable(self, texts)

    def page(self, after: str, before: str) -> list[Record]:
        texts = self._in_transaction(
            lambda step: SqlTables(step).records_between(after, before, PAGE), SCHEMA, write=False
        )
        return readable(self, texts)

    def draft(self, schedule_id: str) -> str | None:
        return self._in_transaction(lambda step: SqlTables(step).draft(schedule_id), SCHEMA, write=False)

    def edit(self, change: Change) -> bool:
        request = change.to_request()
        return self._transact(lambda jobs: steps.edit(jobs, SqlTables(jobs.step), request))

    def fire(self, broker: str, changes: Sequence[Change], since: int | None = None) -> list[bool]:
        requests = [change.to_request() for change in changes]
        return self._transact(
            lambda jobs: steps.fire(jobs, SqlTables(jobs.step), broker, requests, since), broker, pump=True
        )
