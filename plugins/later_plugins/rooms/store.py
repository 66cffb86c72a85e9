"""What a store does with rooms, beside the gate that is part of every job's steps.

Rooms and limits are named as in ``definition.py``. Amounts are in thousandths, and times in milliseconds.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Protocol

from ..jobs.record import Draft
from ..storage.base import Store

if TYPE_CHECKING:
    from ..jobs.attempts import Verdict
    from ..jobs.replies import Rooms


class RoomStore(Protocol):
    def pass_through(self, rooms: Rooms, limit: str, cost: int, holder: str | None = None) -> dict[str, int] | None:
        """Charge a caller who need not wait and has no slot to hold. Gives a receipt, or ``None`` if it must wait.

        One inside the turn ``holder`` gets a receipt, a ``wait``, or ``None`` if its cost can never fit.
        """

    def poll_turn(self, draft: Draft, token: str) -> tuple[Verdict, int]:
        """Start a caller who waits in place, or say how long until something is due."""

    def cancel_sent(self, room: str, limit: str | None, sent: str) -> None:
        """Have the jobs of a limit or a room that were sent before now cancelled when they come to it."""

    def report(self, job_id: str, token: str, reports: Sequence[Mapping[str, Any]]) -> None:
        """Take in what one reply said. Each report has the ``need`` that it is about, and any of these:

        - ``cost``: the true one. With ``more``, the reply is to a further call, whose cost is charged on top.
        - ``remaining``, until a ``reset``. If it ``refills``, that is the time until the bucket is full.
        - ``size``: what the plan allows in a ``period``, or what the bucket holds and how long it takes to fill.
        - ``rounding``: by how much a bucket's ``remaining`` may be too low, if that is more than one unit.
        - ``fresh``: the count was taken as the reply left, and not as the call arrived.

        A ``cost`` with ``more``, or for a need that carries its receipt, is not safe to repeat.
        """

    def refuse(
        self, job_id: str, needs: Sequence[Mapping[str, Any]], wait: int, guessed: bool, token: str = "here"
    ) -> None:
        """The provider has refused a caller who waited in place, or followers. ``guessed``: it named no ``wait``."""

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

    def rooms(self) -> list[dict[str, Any]]:
        """Each room's ``name`` and live ``rules``, and any ``override`` and ``paused``."""


def room_store(store: Store) -> RoomStore:
    return store.part(redis=_redis, sqlite=_sqlite)


def _redis(store: Any) -> RoomStore:
    from .redis.store import RedisRooms

    return RedisRooms(store)


def _sqlite(store: Any) -> RoomStore:
    from .sql.store import SqliteRooms

    return SqliteRooms(store)
