"""``RoomStore`` on SQLite: each method runs one step of the engine in a transaction."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ...jobs.attempts import Verdict
from ...jobs.record import Draft
from ...jobs.replies import Rooms
from ...jobs.sql.steps import SqliteSteps
from ..engine import cancelling, steps, turns


class SqliteRooms(SqliteSteps):
    def pass_through(self, rooms: Rooms, limit: str, cost: int, holder: str | None = None) -> dict[str, int] | None:
        return self._run(steps.pass_through, rooms, limit, cost, holder)

    def settle_pass(self, need: Mapping[str, Any], amount: int) -> None:
        self._run(steps.settle_pass, need, amount)

    def poll_turn(self, draft: Draft, token: str) -> tuple[Verdict, int]:
        return self._run(turns.poll_turn, draft, token)

    def cancel_sent(self, room: str, limit: str | None, sent: str) -> None:
        self._run(cancelling.cancel_sent, room, limit, sent)

    def settle(self, job_id: str, token: str, room: str, amount: int) -> None:
        self._run(steps.settle, job_id, token, room, amount)

    def observe(self, limit: str, remaining: int, reset: int) -> None:
        self._run(steps.observe, limit, remaining, reset)

    def control(
        self,
        room: str,
        limit: str | None,
        *,
        pause: int | None = None,
        resume: bool = False,
        override: dict[str, int] | None = None,
        reset: bool = False,
        refuse: int | None = None,
    ) -> None:
        self._run(steps.control, room, limit, pause, resume, override, reset, refuse)

    def status(self, room: str, limit: str | None, rooms: Rooms | None) -> dict[str, Any]:
        return self._run(steps.status, room, limit, rooms)

    def rooms(self) -> list[dict[str, Any]]:
        return self._run(steps.rooms)
