"""The tables that ``engine/tables.py`` asks for."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ...jobs.engine.tables import Indexes
from ...jobs.sql.tables import SqlTable
from ...storage.sql import Queries
from ...storage.sqlite import Step
from ..engine.tables import Entry, Tables

SQL = Queries(Path(__file__).parent / "repair.sql")


def tables_of(step: Step) -> Tables:
    return Tables(
        SqlIdTable(step),
        SqlJobTable(step),
        SqlLineTable(step),
        SqlMemberTable(step),
        SqlRunTable(step),
        SqlScheduleTable(step),
    )


class SqlIdTable(SqlTable):
    def page(self, kind: str, after: str, count: int) -> list[str]:
        return self._step.column(getattr(SQL, kind), (after, count))


class SqlJobTable(SqlTable):
    def indexes(self, job_id: str) -> Indexes | None:
        return self._row(SQL.indexes, job_id)

    def with_timer(self, start: int, end: int) -> list[str]:
        return self._step.column(SQL.near, (start, end))

    def entries(self, after: tuple[str, int, str], count: int) -> Sequence[tuple[str, int, str]]:
        return self._step.execute(SQL.index_entries, (*after, count)).fetchall()

    def has_entry(self, name: str, position: int, job_id: str) -> bool:
        return bool(self._row(SQL.has_entry, name, position, job_id))

    def sizes(self, name: str) -> tuple[int, int]:
        return self._number(SQL.noted_size, name) or 0, self._number(SQL.true_size, name) or 0

    def set_size(self, name: str, size: int) -> None:
        self._step.execute(SQL.set_size if size else SQL.delete_size, {"name": name, "size": size})


class SqlLineTable(SqlTable):
    def lane_entries(self, after: tuple[str, int], count: int) -> Sequence[Entry]:
        return self._step.execute(SQL.lane_entries, (*after, count)).fetchall()

    def parked_entries(self, after: tuple[str, int], count: int) -> Sequence[Entry]:
        return self._step.execute(SQL.parked_entries, (*after, count)).fetchall()

    def in_lane(self, lane: str, rank: int) -> str | None:
        return self._text(SQL.in_lane, lane, rank)

    def is_parked(self, scope: str, place: int | None) -> bool:
        return bool(self._row(SQL.is_parked, scope, place))

    def is_listed(self, limit_id: str) -> bool:
        return bool(self._row(SQL.is_listed, limit_id))

    def first_parked(self, scope: str, count: int) -> list[str]:
        return self._step.column(SQL.first_parked, (scope, count))


class SqlMemberTable(SqlTable):
    def next_uid(self, after: str) -> str | None:
        return self._text(SQL.next_uid, after)

    def known_uids(self) -> list[str]:
        return self._step.column(SQL.known_uids)

    def has_any(self, uid: str) -> bool:
        return bool(self._row(SQL.has_members, uid))

    def without_outcome(self, uid: str, start: int, stop: int) -> Sequence[tuple[str, str, str | None]]:
        return self._step.execute(SQL.members, (uid, start, stop)).fetchall()

    def count_results(self, uid: str) -> int:
        return self._number(SQL.count_results, uid) or 0

    def has_error(self, uid: str, key: str) -> bool:
        return bool(self._row(SQL.has_error, uid, key))


class SqlRunTable(SqlTable):
    def next_with_parts(self, after: str) -> str | None:
        return self._text(SQL.next_run, after)

    def has_parts(self, run_id: str, now: int) -> bool:
        return bool(self._step.value(SQL.has_parts, {"id": run_id, "now": now}))

    def count_chores(self, run_id: str) -> int:
        return self._number(SQL.count_chores, run_id) or 0

    def delete_chores(self, run_id: str) -> None:
        self._step.execute(SQL.delete_chores, (run_id,))


class SqlScheduleTable(SqlTable):
    def read(self, schedule_id: str) -> Mapping[str, Any] | None:
        row = self._row(SQL.read_schedule, schedule_id)
        return dict(zip(("record", "stamp", "has_draft", "indexed"), row, strict=True)) if row else None

    def delete(self, schedule_id: str, stamp: str) -> None:
        self._step.execute(SQL.delete_schedule, (schedule_id, stamp))
