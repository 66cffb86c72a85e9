"""The one step of a worker whose broker is the store."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from ..core.messages import Ticket
from ..jobs.record import Verdict
from ..storage.base import Store

NEAREST = 200
"""How many of the jobs that next need a look are searched for an abandoned one."""
NEWEST = 2_000
"""How many of the newest leases are searched for a token."""
HANDFUL = 32
"""The most jobs that one step takes."""
SMALL = 16_384
"""The longest payload of a job that is taken with others."""


@dataclass
class Ending:
    """What became of a job that a worker took. Only ``retrying`` spends a retry.

    One that is ``unbegun`` goes back to its queue ahead of younger jobs.
    """

    id: str
    token: str
    state: Literal["succeeded", "failed", "retrying", "returned", "unbegun", "lost"]
    value: str | None = None
    failure: str | None = None
    detail: str | None = None
    delay: int = 0


@dataclass
class Wish:
    """What a worker will take. No ``queues`` means all of them."""

    broker: str
    queues: Sequence[str]
    token: str
    unlimited: Collection[str]
    """Tasks that the worker knows to have no waiting room. Their jobs are started as they are taken."""
    quick: Collection[str] = ()
    """Those of them whose jobs may be taken several at once: small ones, with no owner, deadline or lost worker."""

    @property
    def most(self) -> int:
        return HANDFUL if self.quick else 1


@dataclass
class Taken:
    ticket: Ticket
    token: str
    task: str
    route: str
    payload: str
    retried: int
    verdict: Verdict | None
    """The answer to its start. Without one it is only in hand, and is offered again after a lease."""


class QueueStore(Protocol):
    def turn(self, endings: Sequence[Ending], wish: Wish | None) -> tuple[list[str], list[Taken]]:
        """End jobs, and take the next by priority and then by age. Also gives the ids whose token no longer held."""

    def held(self, token: str) -> list[str]:
        """The ids of the running jobs that were taken a moment ago under a token."""

    def abandoned(self, broker: str) -> bool:
        """Whether a job is running on a lease that has not been renewed for half its length, and so will come back."""


def queue_store(store: Store) -> QueueStore:
    return store.part(redis=_redis, sqlite=_sqlite)


def _redis(store: Any) -> QueueStore:
    from .redis import RedisQueues

    return RedisQueues(store)


def _sqlite(store: Any) -> QueueStore:
    from .sqlite import SqliteQueues

    return SqliteQueues(store)
