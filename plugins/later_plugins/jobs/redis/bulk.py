"""Bulk changes on Redis."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from ...storage.scripts import Scripts
from ..replies import Stepped
from .store import RedisSteps

_LUA = Scripts(Path(__file__).parent / "lua")


class RedisBulk(RedisSteps):
    def cancel(self, ids: Sequence[str], states: Sequence[str], claim: str | None) -> Stepped[list[int]]:
        return self._reply(_LUA.change_each, ids=ids, states=states, claim=claim)

    def retry(self, ids: Sequence[str], states: Sequence[str], claim: str | None) -> Stepped[list[int]]:
        return self._reply(_LUA.change_each, ids=ids, states=states, claim=claim, retry=True)
