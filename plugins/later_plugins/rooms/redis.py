"""Rooms on Redis. The logic is in ``lua/``."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ..jobs.plugins import JobScripts
from ..jobs.record import Draft, Verdict
from ..jobs.redis import RedisSteps
from ..jobs.store import Rooms

_LUA = JobScripts(Path(__file__).parent / "lua")


class RedisRooms(RedisSteps):
    def visit(self, draft: Draft, token: str) -> tuple[Verdict, int]:
        reply = self._run(_LUA.visit, draft=draft, token=token)
        return Verdict(**reply["verdict"]), reply["wait"]

    def settle(self, job_id: str, token: str, room: str, amount: int) -> None:
        self._run(_LUA.settle, id=job_id, token=token, room=room, amount=amount)

    def observe(self, limit: str, remaining: int, reset: int) -> None:
        self._run(_LUA.observe, limit=limit, remaining=remaining, reset=reset)

    def control(self, room: str, limit: str | None, **change: Any) -> None:
        self._run(_LUA.control, room=room, limit=limit, **change)

    def status(self, room: str, limit: str | None, rooms: Rooms | None) -> dict[str, Any]:
        return dict(self._run(_LUA.status, room=room, limit=limit, rooms=rooms))

    def rooms(self) -> list[dict[str, Any]]:
        return list(self._run(_LUA.rooms))
