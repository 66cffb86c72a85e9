"""What plugins add to a step. The Lua tables ``Gate`` and ``Owners`` have the same functions."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import Any, Protocol

from ..record import Job
from ..replies import Rooms


class Gate(Protocol):
    def declare(self, rooms: Rooms | None, by_worker: bool, renew: bool = False) -> None:
        """Learn definitions. A sender's count only while no worker declares the room."""

    def park(self, job: Job) -> None:
        """Put the job in its lane."""

    def next(self, route: str, unknown_tasks: Collection[str]) -> tuple[Job, int] | None:
        """The next parked job of a route that its limits allow, and its lane's ticket."""

    def due(self, route: str) -> int:
        """When a route may next have such a job."""

    def routes(self, start: str) -> list[str]:
        """Those with parked jobs that begin with ``start``, in order."""

    def allows(self, job: Job) -> bool:
        """Whether its limits have the capacity."""

    def is_open(self, job: Job) -> bool:
        """Whether they have, and nobody waits for it."""

    def has_cancelled(self, job: Job) -> bool:
        """Whether one of its keys was cancelled after it was sent, and before the store knew it to be that key's."""

    def start(self, job: Job) -> None:
        """Charge the job's limits, and take it from its lane."""

    def terms(self, job: Job) -> tuple[dict[str, bool], str | None]:
        """The definitions that a running job was charged by, and why it must fail instead, if it must."""

    def undo(self, job: Job, quietly: bool) -> None:
        """Take back a start whose body has not begun. ``quietly``, if it is about to be made again."""

    def leave(self, job: Job, outcome: str | None = None) -> None:
        """Free whatever the job holds."""

    def pause(self, job: Job, rooms: Sequence[str], until: int, guessed: bool) -> bool:
        """Pause a running job's limits in those rooms; false if it has none. ``guessed``: nobody named that time."""


class Owner:
    def ended(self, job: Job, value: str | None, failure: str | None) -> None:
        """Called once, in the step that ends the job."""

    def allows(self, job: Job) -> bool:
        """Whether the job may still start."""
        return True

    def reopen(self, job: Job, late: bool) -> bool:
        """Take back a job that had ended, ``late`` if only to record its success; false to let it run on its own."""
        return True

    def remembers(self, owner: Mapping[str, Any]) -> bool:
        """Whether it could still run a job of its own again, after the job's record has gone."""
        return False
