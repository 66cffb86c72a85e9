"""``StatsStore`` on Redis. The steps are in ``lua/``."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

from ...storage.reading import RedisQueries
from ...storage.scripts import Scripts
from ..constants import ONE_COUNT

_LUA = Scripts(Path(__file__).parent / "lua")


class RedisStats(RedisQueries):
    def series(self) -> dict[str, tuple[int, int]]:
        return {
            name: (int(count) + int(packed) // ONE_COUNT, int(total) + int(packed) % ONE_COUNT)
            for name, packed, count, total in self._scan(_LUA.query_series, {})
        }

    def read(self, names: Sequence[str]) -> list[str]:
        return [text or "" for text in self._store.run(_LUA.query_history, names=names)]

    def swap(self, old: str, entries: Mapping[str, str], unserved: Mapping[str, str]) -> bool:
        return bool(self._store.run(_LUA.swap, old=old, entries=entries, unserved=list(unserved.items())))

    def due_lanes(self, route: str, count: int) -> tuple[list[tuple[str, int]], int]:
        lanes, due = self._store.run(_LUA.query_due_lanes, route=route, count=count)
        return [(lane, jobs) for lane, jobs in lanes], due
