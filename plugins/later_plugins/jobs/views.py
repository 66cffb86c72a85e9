"""What the queries about jobs take and give. Times are in milliseconds, and routes are ``<broker>|<queue>``."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from .index import Kind
from .record import Stored


@dataclass(frozen=True)
class JobPage:
    jobs: list[Stored]
    cursor: str | None
    """Where the next page begins, unless this is the last."""


@dataclass(frozen=True)
class JobCount:
    state: str
    task: str
    route: str
    rooms: tuple[str, ...]
    count: int

    @property
    def kind(self) -> Kind:
        return Kind(self.task, self.route, self.rooms)

    @property
    def queue(self) -> str:
        return self.route.partition("|")[2]


class Source(NamedTuple):
    """Some sets of ``index.py``: a label, or else those of some states for every kind that is not skipped.

    Kinds are named for skipping so that a job is not missed when it becomes the first of a new one.
    """

    label: str | None = None
    states: tuple[str, ...] = ()
    skipped: tuple[str, ...] = ()


class Slice(NamedTuple):
    """The jobs between two positions, last first."""

    jobs: list[Stored]
    floor: int | None
    """The lower position, unless there is nothing below."""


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
    unpublished: Counter[str]
    """Jobs in the outbox, by broker."""
    unstarted: Counter[str]
    """Jobs that are queued, by route."""


@dataclass(frozen=True)
class Transition:
    time: int
    state: str
    attempt: int
    """Counted from zero."""
    detail: str
