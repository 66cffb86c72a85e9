"""``RoomStore`` on SQLite: each method runs one step of the engine in a transaction."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from ...jobs.attempts import Verdict
from ...jobs.record import Draft
from ...jobs.replies import Rooms
from ...jobs.sql.steps import SqliteSteps
from ..engine import cancelling, steps, turns
from ..resets import with_boundaries


class SqliteRooms(SqliteSteps):
    def pass_through(self, rooms: Rooms, limit: str, cost: int, holder: str | None = None) -> dict[str, int] | None:
        return self._run(steps.pass_through, with_boundaries(rooms, self._store), limit, cost, holder)

    def poll_turn(self, draft: Draft, token: str) -> tuple[Verdict, int]:
        draft = draft | {"rooms": with_boundaries(draft["rooms"], self._store)}
        return self._run(turns.poll_turn, draft, token)

    def cancel_sent(self, room: str, limit: str | None, sent: str) -> None:
        self._run(cancelling.cancel_sent, room, limit, sent)

    def report(self, job_id: str, token: str, reports: Sequence[Mapping[str, Any]]) -> None:
        self._run(steps.report, job_id, token, reports)

    def refuse(
        self, job_id: str, needs: Sequence[Mapping[str, Any]], wait: int, guessed: bool, token: str = "here"
    ) -> None:
        self._run(steps.refuse, job_id, needs, wait, guessed, token)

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

    def rooms(self) -> list[dict[str, Any]]:
        return self._run(steps.rooms)
