"""What is kept of rooms, limits and lanes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from ...jobs.record import NEVER, Job


@dataclass
class Room:
    name: str
    rules: dict[str, dict[str, Any]] = field(default_factory=dict)
    """The definitions that live workers declare, each with when it ``expires``."""
    override: dict[str, int] | None = None
    paused: int = 0
    refused: int = 0
    running: int = 0
    resumes: int = 0
    resets: int = 0
    rescan: str | None = None
    pace: list[int] | None = None
    """As a limit's, over all its keys."""
    cancelled: dict[str, Any] | None = None
    entered: bool = False
    """Jobs have parked in it through ``enter``, so no task's decorator need declare it."""


@dataclass
class Limit:
    """One key of one room. Amounts are in thousandths of a unit."""

    id: str
    room: str
    override: dict[str, int] | None = None
    paused: int = 0
    """Until when an operator holds it."""
    refused: int = 0
    """Until when the provider's refusal holds it."""
    resumes: int = 0
    resets: int = 0

    running: int = 0
    waiting: int = 0
    backlog: int = 0
    """The cost of the jobs waiting."""
    routes: dict[str, bool] = field(default_factory=dict)
    """Those on which it has a line."""
    pace: list[int] | None = None
    """While jobs wait: since when ends have been counted, how many there were, and the time of the last."""
    claim: dict[str, Any] | None = None
    cancelled: dict[str, Any] | None = None
    """When its jobs were last cancelled: as a ``sent`` time, and as an ``order`` among the store's jobs."""
    cause: str | None = None
    """What last held the jobs that wait."""
    held: int = 0
    """Until when it did."""

    # What has been spent: the log's summary, the windows' meters and the provider's own counts.
    total: int = 0
    entries: int = 0
    oldest: int = 0
    newest: int = 0
    span: int = 0
    charges: int = 0
    since: int = 0
    """When it was first charged. An earlier start was of a record that has been forgotten since."""
    keep: int = 0
    meters: dict[str, dict[str, Any]] = field(default_factory=dict)
    observed: list[dict[str, int]] = field(default_factory=list)

    # What replies and refusals have taught it.
    plan: dict[str, int] | None = None
    """The provider's ``size`` in a ``period``, until it ``expires``. A bucket's also has a ``level``: see plans.py."""
    replied: int = 0
    """The number of the latest charge whose reply has come."""
    answered: int = 0
    """How many of the running jobs have had theirs."""
    adapted: dict[str, Any] | None = None
    """See adaptive.py."""

    # The breaker.
    failures: int = 0
    remember: int = 0
    open: int = 0
    probe: str | None = None

    @property
    def keyed(self) -> bool:
        return not self.id.endswith(":")

    @property
    def forgettable_at(self) -> int:
        if self.running or self.waiting or self.override or self.routes:
            return NEVER
        counts = (seen["expires"] for seen in (*self.observed, self.plan, self.adapted) if seen)
        return max(self.keep, self.paused, self.refused, self.failures and self.remember, *counts)


@dataclass
class LimitRule:
    """A definition with the overrides applied. ``times`` is zero where there is no window."""

    id: str
    keyed: bool = False
    expires: int = 0
    window: str = "sliding"
    times: int = 0
    period: int = 0
    burst: int = 0
    concurrency: int = 0
    failures: int = 0
    cooldown: int = 0
    size: int = 0
    wait: int = 0
    """With ``size``, it is a gathering: see gathering.py."""
    adaptive: bool = False
    follows: bool = False
    resets: str = ""
    boundaries: Sequence[int] = ()
    """A calendar's last reset and its next few."""
    reported: bool = False
    """It is the provider's plan. A job that costs more than it holds goes alone, and does not fail."""

    def __post_init__(self) -> None:
        self.times = self.period and self.times
        self.capacity = self.burst if self.window == "bucket" else self.times


@dataclass
class Place:
    """Where a lane or a group stands."""

    id: str
    line: str | None = None
    ticket: int = 0
    moves: int = 0
    misses: int = 0


def route_of(job: Job) -> str:
    """A job that a worker of its queue could not run stands apart, with the others of its task."""
    return f"{job.route}\n{job.task}" if job.set_aside else job.route


def lane_id(job: Job) -> str:
    return "=" + ",".join(need["limit"] for need in job.needs or ()) + "\n" + route_of(job)
