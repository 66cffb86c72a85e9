"""The tables that ``engine/tables.py`` asks for."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import AbstractContextManager, closing
from pathlib import Path

from ...jobs.sql.tables import SqlTable
from ...storage.sql import Queries
from ...storage.sqlite import Step
from ..engine.models import Place
from ..engine.tables import Tables
from .key_index import SqlKeyIndex

SQL = Queries(Path(__file__).parent / "rooms.sql")


def tables_of(step: Step) -> Tables:
    return Tables(
        SqlRoomTable(step),
        SqlLimitTable(step),
        SqlStartTable(step),
        SqlDueTable(step),
        SqlLaneTable(step),
        SqlPlaceTable(step),
        SqlParkedTable(step),
        SqlKeyIndex(step),
    )


class SqlRoomTable(SqlTable):
    def load(self, name: str) -> str | None:
        return self._text(SQL.load_room, name)

    def all(self) -> list[str]:
        return self._step.column(SQL.rooms)

    def save(self, name: str, record: str, expires: int | None, rescan: str | None) -> None:
        self._step.execute(SQL.save_room, (name, expires, rescan, record))

    def delete(self, name: str) -> None:
        self._step.execute(SQL.delete_room, (name,))

    def expired(self, now: int, count: int) -> list[str]:
        return self._step.column(SQL.expired_rooms, (now, count))

    def rescanning(self) -> str | None:
        return self._text(SQL.rescanning_room)


class SqlLimitTable(SqlTable):
    def load(self, limit_id: str) -> str | None:
        return self._text(SQL.load_limit, limit_id)

    def save(self, limit_id: str, record: str, idle: int | None) -> None:
        self._step.execute(SQL.save_limit, {"id": limit_id, "idle": idle, "record": record})

    def delete(self, limit_id: str) -> None:
        self._step.execute(SQL.delete_limit, (limit_id,))

    def under(self, prefix: str, after: str, count: int) -> list[str]:
        return self._step.column(SQL.limits_under, {"prefix": prefix, "after": after, "count": count})

    def idle(self, now: int, count: int) -> list[str]:
        return self._step.column(SQL.idle_limits, (now, count))


class SqlStartTable(SqlTable):
    def after(self, limit_id: str, time: int) -> AbstractContextManager[Iterator[tuple[int, int]]]:
        return closing(self._step.execute(SQL.starts_after, (limit_id, time)))

    def summary(self, limit_id: str) -> tuple[int, int, int | None, int | None]:
        [(total, entries, oldest, newest)] = self._step.execute(SQL.log_summary, (limit_id,)).fetchall()
        return total, entries, oldest, newest

    def add(self, limit_id: str, time: int, amount: int) -> None:
        self._step.execute(SQL.add_start, (limit_id, time, amount))

    def change(self, limit_id: str, time: int, new_time: int, change: int) -> None:
        self._step.execute(SQL.change_start, {"id": limit_id, "time": time, "new_time": new_time, "change": change})

    def trim(self, limit_id: str, until: int) -> None:
        self._step.execute(SQL.trim_starts, (limit_id, until))


class SqlDueTable(SqlTable):
    def first(self, route: str) -> tuple[str, int] | None:
        return self._row(SQL.first_due, route)

    def get(self, route: str, limit_id: str) -> int | None:
        return self._number(SQL.due, route, limit_id)

    def set(self, route: str, limit_id: str, time: int, only_earlier: bool) -> None:
        self._step.execute(SQL.set_due, {"route": route, "limit": limit_id, "due": time, "only_earlier": only_earlier})

    def delete(self, route: str, limit_id: str) -> None:
        self._step.execute(SQL.delete_due, (route, limit_id))

    def routes(self, start: str) -> list[str]:
        found, route = [], start
        while (route := self._step.value(SQL.next_route, (route,))) and route.startswith(start):
            found.append(route)
        return found


class SqlLaneTable(SqlTable):
    def join(self, lane: str, rank: int, job_id: str) -> None:
        self._step.execute(SQL.join_lane, (lane, rank, job_id))

    def leave(self, lane: str, rank: int) -> None:
        self._step.execute(SQL.leave_lane, (lane, rank))

    def head(self, lane: str) -> tuple[str, int] | None:
        return self._row(SQL.head, lane)

    def first(self, lane: str, count: int) -> list[str]:
        return self._step.column(SQL.first_in_lane, (lane, count))


class SqlPlaceTable(SqlTable):
    def load(self, party: str) -> Place | None:
        return Place(party, *row) if (row := self._row(SQL.load_place, party)) else None

    def save(self, place: Place) -> None:
        self._step.execute(SQL.save_place, (place.id, place.line, place.ticket, place.moves, place.misses))

    def delete(self, party: str) -> None:
        self._step.execute(SQL.delete_place, (party,))

    def first(self, line: str) -> tuple[str, int] | None:
        return self._row(SQL.line, line)


class SqlParkedTable(SqlTable):
    def add(self, scope: str, place: int, since: int, job_id: str) -> None:
        self._step.execute(SQL.park, (scope, place, since, job_id))

    def remove(self, scope: str, place: int) -> None:
        self._step.execute(SQL.unpark, (scope, place))

    def summary(self, scope: str) -> tuple[int, int | None]:
        [(count, since)] = self._step.execute(SQL.parked, (scope,)).fetchall()
        return count, since
