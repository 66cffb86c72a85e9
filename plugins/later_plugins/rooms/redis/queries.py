"""Queries about rooms, on Redis."""

from __future__ import annotations

from collections import Counter
from pathlib import Path

from ...storage.reading import RedisQueries
from ...storage.scripts import Scripts
from ..views import Position

_LUA = Scripts(Path(__file__).parent / "lua")


class RedisRoomQueries(RedisQueries):
    def waiting(self) -> Counter[str]:
        counts: Counter[str] = Counter()
        for route, count in self._scan(_LUA.query_waiting, {}):
            counts[route] += count
        return counts

    def position(self, job_id: str, lane: str) -> Position | None:
        found = self._store.run(_LUA.query_position, id=job_id, lane=lane)
        return Position(**found) if found else None
