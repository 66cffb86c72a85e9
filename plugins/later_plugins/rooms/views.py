"""What the queries about waiting rooms give. Times are in milliseconds."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, get_args

Cause = Literal["limit", "concurrency", "retry_after", "provider", "breaker", "paused", "no_worker", "gathering"]
CAUSES: tuple[Cause, ...] = get_args(Cause)
Place = tuple[int, str]
"""A key's rank in its room's index, and its limit's id."""


@dataclass(frozen=True)
class HeldKeys:
    listed: int
    waiting: int
    counts: dict[Cause, int]
    """By each key's own record, which knows nothing of workers or of a pause of the whole room."""
    some: list[str]
    """For each cause, the ids of those that it holds longest."""


@dataclass(frozen=True)
class Position:
    """Where a waiting job stands."""

    limit: str
    """What its lane waits for: a room's limit, or ``|`` if it waits only for a worker."""
    in_lane: int
    """Jobs ahead of it in its lane."""
    turn: int
    """Lanes ahead of its own, among the ``lanes`` that take turns."""
    lanes: int
    due: int | None = None
    """When the limit next lets a job go, if a time can tell."""


@dataclass(frozen=True)
class Hold:
    """Why a job waits, and until about when."""

    reason: str
    ahead: int
    """About how many jobs go before it."""
    room: str | None = None
    key: str | None = None
    limit: str | None = None
    until: int | None = None
    """``None`` where no time can tell: it takes a resume, the end of a job, or a worker."""
    cause: Cause | None = None

    @property
    def holder(self) -> str:
        if self.room is None:
            return "its queue"
        return f"{self.room}{f', key {self.key}' if self.key else ''}: {self.limit}"
