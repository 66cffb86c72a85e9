"""What a store does with rooms, beside the gate that is part of every job's steps.

Rooms and limits are named as in ``definition.py``. Amounts are in thousandths, and times in milliseconds.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, Protocol

from ..jobs.attempts import Verdict
from ..jobs.record import Draft
from ..jobs.replies import Rooms
from ..storage.base import Store
from .redis.store import RedisRooms
from .sql.store import SqliteRooms


class RoomStore(Protocol):
    def pass_through(self, rooms: Rooms, limit: str, cost: int, holder: str | None = None) -> dict[str, int] | None:
        """Charge a caller who need not wait and has no slot to hold. Gives a receipt, or ``None`` if it must wait.

        One inside the turn ``holder`` gets a receipt, a ``wait``, or ``None`` if its cost can never fit.
        """

    def settle_pass(self, need: Mapping[str, Any], amount: int) -> None:
        """Settle a need that carries its receipt. This step alone is not safe to repeat."""

    def poll_turn(self, draft: Draft, token: str) -> tuple[Verdict, int]:
        """Start a caller who waits in place, or say how long until something is due."""

    def cancel_sent(self, room: str, limit: str | None, sent: str) -> None:
        """Have the jobs of a limit or a room that were sent before now cancelled when they come to it."""

    def settle(self, job_id: str, token: str, room: str, amount: int) -> None: ...

    def observe(self, limit: str, remaining: int, reset: int) -> None: ...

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
        """Change one limit, or with none the whole room. ``refuse`` is a pause that the provider asks for."""

    def status(self, room: str, limit: str | None, rooms: Rooms | None) -> dict[str, Any]:
        """The figures that ``RoomStatus`` is worked out from."""

    def rooms(self) -> list[dict[str, Any]]:
        """Each room's ``name`` and live ``rules``, and any ``override`` and ``paused``."""


_REDIS: Callable[[Any], RoomStore] = RedisRooms


def room_store(store: Store) -> RoomStore:
    return store.part(redis=_REDIS, sqlite=SqliteRooms)
