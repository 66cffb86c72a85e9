"""Schedules on Redis. The steps are in ``lua/``."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from ...jobs.constants import MOST_BYTES
from ...jobs.record import NEVER
from ...jobs.redis.store import RedisSteps
from ...storage.scripts import Scripts
from ..pages import PAGE, DueSchedules, readable, readable_due
from ..record import HANDOVER, Change, Record

_LUA = Scripts(Path(__file__).parent / "lua")


class RedisSchedules(RedisSteps):
    def look(self, broker: str, budget: int) -> DueSchedules:
        found = self._store.run(_LUA.look, broker=broker, budget=budget, most=MOST_BYTES, handover=HANDOVER)
        due = readable_due(self, broker, found["due"])
        return DueSchedules(found["now"], due, int(found.get("next", NEVER)), found["edits"], found.get("since"))

    def set_aside(self, broker: str, ids: Sequence[str]) -> None:
        self._run(_LUA.set_aside, broker=broker, ids=ids)

    def read(self, ids: Sequence[str]) -> list[Record]:
        return readable(self, self._store.run(_LUA.read, ids=ids, field="record"))

    def page(self, after: str, before: str) -> list[Record]:
        return readable(self, self._store.run(_LUA.read, after=after, before=before, count=PAGE, field="record"))

    def draft(self, schedule_id: str) -> str | None:
        return next(iter(self._store.run(_LUA.read, ids=[schedule_id], field="draft")), None)

    def edit(self, change: Change) -> bool:
        return bool(self._run(_LUA.change, changes=[change.to_request()])[0])

    def fire(self, broker: str, changes: Sequence[Change], since: int | None = None) -> list[bool]:
        requests = [change.to_request() for change in changes]
        return list(self._run(_LUA.change, changes=requests, claim=broker, pump=True, since=since))
