"""Queries about batches, on Redis."""

from __future__ import annotations

from pathlib import Path

from ...core.records import load
from ...storage.reading import RedisQueries
from ...storage.scripts import Scripts
from ..record import BatchRecord

_LUA = Scripts(Path(__file__).parent / "lua")


class RedisBatchQueries(RedisQueries):
    def active(self, count: int) -> list[BatchRecord]:
        return [load(BatchRecord, record) for record in self._store.run(_LUA.query_active, count=count)]
