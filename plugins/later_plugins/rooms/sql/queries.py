"""Queries about rooms, on SQLite."""

from __future__ import annotations

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ...jobs.record import NEVER
from ...jobs.sql.steps import SqlJobs
from ...jobs.sql.tables import SCHEMA as JOBS
from ...storage.reading import SqliteQueries
from ...storage.sql import Queries, Schema
from ...storage.sqlite import SqliteStore
from ..engine.figures import figures
from ..views import CAUSES, HeldKeys, Place, Position

_HERE = Path(__file__).parent
_SQL = Queries(_HERE / "queries.sql")


class SqliteRoomQueries(SqliteQueries):
    def __init__(self, store: SqliteStore) -> None:
        super().__init__(store, JOBS, Schema("rooms", _HERE / "migrations"))

    def position(self, job_id: str, lane: str, most: int) -> Position | None:
        return next(
            (Position(*row) for row in self._rows(_SQL.position, {"id": job_id, "lane": lane, "most": most})), None
        )

    def figures(self, room: str, limits: Sequence[str], rules: dict[str, Any], totals: bool) -> dict[str, Any]:
        with self._store.step(*self._schemas, write=False) as step:
            found = figures(SqlJobs(step), room, limits, rules, totals)
            if totals:
                kinds = step.execute(_SQL.waiting_kinds)
                found["waiting"] = sum(size for kind, size in kinds if room in json.loads(kind)[2].split(","))
            return found

    def keys(self, room: str, after: Place, count: int) -> list[Place]:
        found: list[Place] = []
        with self._store.step(*self._schemas, write=False) as step:
            for (rank, limit), until in ((after, NEVER), (max(after, (NEVER + step.now + 1, "")), 2 * NEVER)):
                page = {"room": room, "rank": rank, "id": limit, "until": until, "count": count - len(found)}
                found += step.execute(_SQL.keys, page)
        return found

    def held(self, room: str, count: int, most: int) -> HeldKeys:
        with self._store.step(*self._schemas, write=False) as step:
            waiting = step.value(_SQL.count_keys, (room, -1, NEVER, most))
            return HeldKeys(
                waiting + step.value(_SQL.count_keys, (room, NEVER + step.now, 2 * NEVER, most)),
                waiting,
                {cause: step.value(_SQL.count_held, (room, cause, step.now, most)) for cause in CAUSES},
                [limit for cause in CAUSES for limit in step.column(_SQL.held, (room, cause, step.now, count))],
            )

    def limits(self, room: str, start: str, count: int) -> list[str]:
        return [limit for (limit,) in self._rows(_SQL.limits, {"room": room, "start": start, "count": count})]
