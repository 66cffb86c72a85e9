"""A job that waits for a commit, and can be changed meanwhile."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from ..storage.current import Runtime
from .record import Draft


@dataclass(eq=False)
class UnsentJob:
    id: str
    """That of the job which is expected to stand: its own, or that of one which it yields to."""
    draft: Draft
    runtime: Runtime
    submit: Callable[[Draft], str]
    handles: list[Any] = field(default_factory=list)
    sent: bool = False

    @property
    def yields(self) -> bool:
        return bool(self.id != self.draft["id"])

    @property
    def cancelled(self) -> bool:
        return "state" in self.draft

    def cancel(self) -> None:
        """It is still stored, so that it replaces the holder of its key as it would have outside a transaction."""
        self.draft["state"] = "cancelled"

    def reschedule(self, times: Mapping[str, int]) -> None:
        stale = ["due", "delay", "max_wait"]
        if "deadline" in times or "lifetime" in times:
            stale += "deadline", "lifetime", "start_within"
        self.draft = {name: value for name, value in self.draft.items() if name not in stale} | dict(times)
        if "lifetime" in times:
            self.draft["start_within"] = times["lifetime"]

    def send(self) -> None:
        self.id, self.sent = self.submit(self.draft), True
        for handle in self.handles:  # the id changes only if the key has changed hands meanwhile
            vars(handle).update(id=self.id, _unsent=None)


@dataclass(frozen=True)
class Cancellation:
    """Of the job with this id, at the commit."""

    id: str
