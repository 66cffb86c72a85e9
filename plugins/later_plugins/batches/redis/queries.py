"""Queries about batches, on Redis."""

from __future__ import annotations

from pathlib import Path

from ...core.records import load
from ...storage.reading import RedisQueries
from ...storage.scripts import Scripts
from ..record import BatchRecord

_LUA = Scripts(Path(__file__).parent / "lua")


class RedisBatchQueries(RedisQueries):
    def active(self, count: int, skip: int, latest: int) -> list[BatchRecord]:
        found = self._store.run(_LUA.query_active, count=count, skip=skip, latest=latest)
        return [load(BatchRecord, record) for record in found]

    def errors(self, batch: BatchRecord, most: int) -> list[tuple[int, str, str]]:
        return list(self._store.run(_LUA.query_errors, id=batch.id, most=most))
