"""What a worker asks of the store when it has free slots, and what it gets."""

from __future__ import annotations

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from ..core.messages import Outgoing
from .attempts import Verdict


@dataclass
class TakeRequest:
    """What a worker with free slots will take from the store."""

    broker: str
    token: str
    """The jobs' tokens are this with ``-1``, ``-2`` and so on."""
    count: int
    routes: Sequence[str] = ()
    """None means all the broker's."""
    ordered: bool = False
    """A route is served only if those before it have nothing."""
    idle: Sequence[str] = ()
    """The routes on which the broker has no message for this worker."""
    lowest_priority: int | None = None
    """The lowest that the broker has lately been delivering."""
    unknown_tasks: Sequence[str] = ()
    rooms_first: bool = False
    """Whose turn it is, between the rooms and the jobs with no room."""


@dataclass
class Taken:
    """A job that was started for a worker. One with no verdict was not: it has ended, or its host holds it."""

    job: Outgoing
    token: str = ""
    verdict: Verdict | None = None


@dataclass
class TakeResult:
    stale: list[str]
    """The ids of the completions that did not count."""
    taken: list[Taken]
    wait: int | None = None
    """The milliseconds until a room may have more, or ``None`` if no time can tell."""
    rooms_first: bool = False


@dataclass(frozen=True)
class Worker:
    id: str
    name: str
    routes: list[str] = field(default_factory=list)
    expires: int = 0
    tasks: str = ""
    """The ``task_marks`` of the tasks that it knows. Empty if it runs whatever it can import."""

    def may_know(self, task: str) -> bool:
        return not self.tasks or task_marks([task]) in self.tasks.split()


def task_marks(tasks: Iterable[str]) -> str:
    """Shorter than their names, since a worker sends them at every beat."""
    return " ".join(f"{zlib.crc32(task.encode(errors='replace')):x}" for task in tasks)


def ready_topic(route: str) -> str:
    """The topic that wakes the workers of a route's broker when the store has a job for them."""
    return "ready:" + route.partition("|")[0]
