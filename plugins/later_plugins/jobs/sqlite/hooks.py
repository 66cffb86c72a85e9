"""What plugins add to a step. The Lua tables ``Gate`` and ``Owners`` have the same functions."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from ..record import Job
from ..store import Rooms


class Gate(Protocol):
    def declare(self, rooms: Rooms | None, by_worker: bool, renew: bool = False) -> None:
        """Learn definitions. A sender's count only while no worker declares the room."""

    def admit(self, job: Job, in_hand: bool) -> bool:
        """Give the job a permit, or park it."""

    def start(self, job: Job) -> tuple[bool, str | None]:
        """Charge the start, or park the job again. The text says why a job must fail instead."""

    def undo(self, job: Job) -> None:
        """Take back a start whose body has not begun."""

    def leave(self, job: Job, outcome: str | None = None) -> None:
        """Free whatever the job holds."""

    def review(self, job: Job) -> None:
        """Renew a permit that has stood for a lease, or take it back."""

    def pause(self, job: Job, rooms: Sequence[str], until: int) -> bool:
        """Pause the job's limits in those rooms; false if it has none."""

    def welcome(self, route: str) -> None:
        """Note that a queue has a worker."""


class Owner:
    def ended(self, job: Job, value: str | None, failure: str | None) -> None:
        """Called once, in the step that ends the job."""

    def allows(self, job: Job) -> bool:
        """Whether the job may still start."""
        return True

    def reopen(self, job: Job) -> bool:
        """Take back a job that had ended; false to let it run on its own."""
        return True

    def remembers(self, owner: Mapping[str, Any]) -> bool:
        """Whether it could still run a job of its own again, after the job's record has gone."""
        return False
