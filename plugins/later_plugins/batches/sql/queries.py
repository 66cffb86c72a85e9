"""Queries about batches, on SQLite."""

from __future__ import annotations

import json
from pathlib import Path

from ...core.records import load
from ...jobs.sql.tables import SCHEMA as JOBS
from ...storage.reading import SqliteQueries
from ...storage.sql import Queries, Schema
from ...storage.sqlite import SqliteStore
from ..record import BatchRecord

_HERE = Path(__file__).parent
_SQL = Queries(_HERE / "queries.sql")


class SqliteBatchQueries(SqliteQueries):
    def __init__(self, store: SqliteStore) -> None:
        super().__init__(store, JOBS, Schema("batches", _HERE / "migrations"))

    def active(self, count: int, skip: int, latest: int) -> list[BatchRecord]:
        return [load(BatchRecord, json.loads(record)) for (record,) in self._rows(_SQL.active, (latest, count, skip))]

    def errors(self, batch: BatchRecord, most: int) -> list[tuple[int, str, str]]:
        return [row[:3] for row in self._rows(_SQL.errors, (batch.uid, most))]
