"""What the queries about jobs take and give. Times are in milliseconds, and routes are ``<broker>|<queue>``."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from typing import Literal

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
    unpublished: Counter[str]
    """Jobs in the outbox, by broker."""
    unstarted: Counter[str]
    """Jobs with no room that wait for a worker, by route."""


@dataclass(frozen=True)
class Transition:
    time: int
    state: str
    attempt: int
    """Counted from zero."""
    detail: str
