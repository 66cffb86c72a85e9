"""Queries about rooms, on SQLite."""

from __future__ import annotations

from collections import Counter
from pathlib import Path

from ...jobs.sql.tables import SCHEMA as JOBS
from ...storage.reading import SqliteQueries
from ...storage.sql import Queries, Schema
from ...storage.sqlite import SqliteStore
from ..views import Position

_HERE = Path(__file__).parent
_SQL = Queries(_HERE / "queries.sql")


class SqliteRoomQueries(SqliteQueries):
    def __init__(self, store: SqliteStore) -> None:
        super().__init__(store, JOBS, Schema("rooms", _HERE / "migrations"))

    def waiting(self) -> Counter[str]:
        counts: Counter[str] = Counter()
        for route, count in self._rows(_SQL.waiting):
            counts[route.partition("\n")[0]] += count
        return counts

    def position(self, job_id: str, lane: str) -> Position | None:
        return next((Position(*row) for row in self._rows(_SQL.position, {"id": job_id, "lane": lane})), None)
