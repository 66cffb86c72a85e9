"""Queries about rooms, on Redis."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ...storage.reading import RedisQueries
from ...storage.scripts import Scripts
from ..views import CAUSES, HeldKeys, Place, Position

_LUA = Scripts(Path(__file__).parent / "lua")


class RedisRoomQueries(RedisQueries):
    def position(self, job_id: str, lane: str, most: int) -> Position | None:
        found = self._store.run(_LUA.query_position, id=job_id, lane=lane)
        return Position(**found) if found else None

    def figures(self, room: str, limits: Sequence[str], rules: dict[str, Any], totals: bool) -> dict[str, Any]:
        request = {"room": room, "limits": limits, "rules": rules, "totals": totals}
        return dict(self._store.run(_LUA.query_figures, read_only=True, checking=True, **request))

    def keys(self, room: str, after: Place, count: int) -> list[Place]:
        found = self._store.run(_LUA.query_keys, room=room, rank=after[0], id=after[1], count=count)
        return [(int(rank), limit) for rank, limit in found]

    def held(self, room: str, count: int, most: int) -> HeldKeys:
        found = self._store.run(_LUA.query_held, room=room, causes=CAUSES, count=count)
        return HeldKeys(**found | {"some": list(found["some"])})

    def limits(self, room: str, start: str, count: int) -> list[str]:
        return list(self._store.run(_LUA.query_limits, room=room, start=start, count=count))
