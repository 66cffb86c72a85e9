"""The table that ``engine/key_index.py`` asks for."""

from __future__ import annotations

from pathlib import Path

from ...jobs.sql.tables import SqlTable
from ...storage.sql import Queries
from ..engine.models import Limit

_SQL = Queries(Path(__file__).parent / "key_index.sql")


class SqlKeyIndex(SqlTable):
    def first_parked(self, scope: str) -> tuple[str, int] | None:
        return self._row(_SQL.first_parked, scope)

    def put(self, limit: Limit, rank: int, cause: str | None, until: int) -> None:
        self._step.execute(_SQL.put, {"id": limit.id, "room": limit.room, "rank": rank, "cause": cause, "until": until})

    def delete(self, limit_id: str) -> None:
        self._step.execute(_SQL.delete, (limit_id,))
