"""What the command asks of either store. Times are in milliseconds, and routes are ``<broker>|<queue>``."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import import_module
from typing import Literal, Protocol

from ...batches.record import BatchRecord
from ...jobs.record import Job, Stored
from ...storage.base import Store

Order = Literal["created", "changed"]


@dataclass(frozen=True)
class Filter:
    states: tuple[str, ...] = ()
    queue: str | None = None
    tag: str | None = None
    task: str | None = None
    """A whole name, or what follows any dot in it."""


@dataclass(frozen=True)
class Totals:
    unfinished: int
    ended: int
    overdue: int
    """Jobs that a pump should have looked at by the time given."""
    oldest: int | None = None
    """When the first of those fell due."""


@dataclass(frozen=True)
class Backlog:
    parked: Counter[str]
    """Jobs in waiting rooms, by route."""
    unpublished: Counter[str]
    """Jobs in the outbox, by broker."""
    unstarted: Counter[str]
    """Jobs with no room that wait for a worker, by route."""


@dataclass(frozen=True)
class Standing:
    """Where a parked job stands."""

    limit: str
    """What its lane waits for: a room's limit, or ``|`` if it waits only for a worker."""
    position: int
    """Jobs ahead of it in its lane."""
    turn: int
    """Lanes ahead of its own, among the ``lanes`` that take turns."""
    lanes: int
    due: int | None = None
    """When the limit next lets a job go, if a time can tell."""


class Survey(Protocol):
    def find(self, where: Filter, order: Order, count: int | None) -> Iterator[Stored]:
        """The latest ``count`` jobs, latest first. With no count, all of them in no order."""

    def totals(self, due_by: int) -> Totals: ...

    def upcoming(self, count: int) -> list[Job]:
        """The scheduled jobs that are due first."""

    def batches(self, count: int) -> list[BatchRecord]:
        """Up to ``count`` batches, starting with those that wait only for their members."""

    def backlog(self) -> Backlog: ...

    def standing(self, job: Job) -> Standing | None: ...


def lane_of(job: Job) -> str:
    return (
        "="
        + ",".join(need["limit"] for need in job.needs or ())
        + "\n"
        + job.route
        + (f"\n{job.task}" if job.set_aside else "")
    )


def survey(store: Store) -> Survey:
    made: Survey = import_module(f"{__package__}.{store.kind}").StoreSurvey(store)
    return made
