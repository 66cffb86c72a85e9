"""Queries about workflows, on SQLite."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from ...jobs.sql.tables import SCHEMA as JOBS
from ...storage.reading import SqliteQueries
from ...storage.sql import Queries, Schema
from ...storage.sqlite import SqliteStore

_HERE = Path(__file__).parent
_SQL = Queries(_HERE / "queries.sql")


class SqliteRunQueries(SqliteQueries):
    def __init__(self, store: SqliteStore) -> None:
        super().__init__(store, JOBS, Schema("workflows", _HERE / "migrations"))

    def ids(self, start: str) -> set[str]:
        return {run_id for (run_id,) in self._rows(_SQL.ids, {"start": start})}

    def newest(self, count: int, skip: int) -> list[Any]:
        return [record and json.loads(record) for (record,) in self._rows(_SQL.newest, (count, skip))]
