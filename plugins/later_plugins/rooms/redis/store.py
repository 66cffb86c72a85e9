"""Rooms on Redis. The logic is in ``lua/``."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from ...jobs.attempts import Verdict
from ...jobs.record import Draft
from ...jobs.redis.store import RedisSteps
from ...jobs.replies import Rooms
from ...storage.base import waiting_up_to
from ...storage.scripts import Scripts
from ..resets import with_boundaries

_LUA = Scripts(Path(__file__).parent / "lua")


class RedisRooms(RedisSteps):
    def pass_through(self, rooms: Rooms, limit: str, cost: int, holder: str | None = None) -> dict[str, int] | None:
        rooms = with_boundaries(rooms, self._store)
        receipt: dict[str, int] | None = self._run(_LUA["pass"], rooms=rooms, limit=limit, cost=cost, holder=holder)
        return receipt

    def poll_turn(self, draft: Draft, token: str) -> tuple[Verdict, int]:
        draft = draft | {"rooms": with_boundaries(draft["rooms"], self._store)}
        reply = self._run(_LUA.poll_turn, draft=draft, token=token)
        return Verdict(**reply["verdict"]), reply["wait"]

    def cancel_sent(self, room: str, limit: str | None, sent: str) -> None:
        self._run(_LUA.cancel_sent, room=room, limit=limit, sent=sent)

    def report(self, job_id: str, token: str, reports: Sequence[Mapping[str, Any]]) -> None:
        once = any("cost" in said and (said.get("more") or "started" in said["need"]) for said in reports)
        with waiting_up_to(0) if once else nullcontext():
            self._run(_LUA.report, id=job_id, token=token, reports=reports)

    def refuse(
        self, job_id: str, needs: Sequence[Mapping[str, Any]], wait: int, guessed: bool, token: str = "here"
    ) -> None:
        self._run(_LUA.refuse, id=job_id, token=token, needs=needs, wait=wait, guessed=guessed)

    def control(self, room: str, limit: str | None, **change: Any) -> None:
        self._run(_LUA.control, room=room, limit=limit, **change)

    def rooms(self) -> list[dict[str, Any]]:
        return list(self._run(_LUA.rooms))
