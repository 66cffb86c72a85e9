"""Queries about workflows, on Redis."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ...storage.reading import RedisQueries
from ...storage.scripts import Scripts

_LUA = Scripts(Path(__file__).parent / "lua")


class RedisRunQueries(RedisQueries):
    def ids(self, start: str) -> set[str]:
        return set(self._scan(_LUA.query_ids, {"start": start}))

    def newest(self, count: int, skip: int) -> list[Any]:
        return list(self._store.run(_LUA.query_newest, count=count, skip=skip))
