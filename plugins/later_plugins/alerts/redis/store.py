"""``AlertStore`` on Redis. The steps are in ``lua/``."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from ...storage.reading import RedisQueries
from ...storage.scripts import Scripts

_LUA = Scripts(Path(__file__).parent / "lua")


class RedisAlerts(RedisQueries):
    def read(self) -> tuple[int, dict[str, str]]:
        now, found = self._store.run(_LUA.read)
        return now, dict(found)

    def swap(self, old: str, new: str, taken: Mapping[str, int]) -> bool:
        return bool(self._store.run(_LUA.swap, old=old, new=new, taken=taken))
