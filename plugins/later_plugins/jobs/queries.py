"""Read-only views of jobs and workers. None reads the whole store in one step."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from typing import Any, Protocol

from ..storage.base import Store
from .record import HERE, Job, Stored
from .redis.queries import RedisJobQueries
from .sql.queries import SqliteJobQueries
from .store import job_store
from .takings import Worker
from .views import Backlog, Filter, Order, Totals, Transition

__all__ = [
    "HERE",
    "Backlog",
    "Filter",
    "Job",
    "Stored",
    "Totals",
    "Worker",
    "backlog",
    "find_jobs",
    "job_by_id_or_key",
    "live_workers",
    "totals",
    "transitions",
    "upcoming_jobs",
]


def find_jobs(store: Store, where: Filter, order: Order, count: int | None) -> Iterator[Stored]:
    """The latest ``count`` jobs, latest first. With no count, all of them in no order. Results are left out."""
    return _queries(store).find(where, order, count)


def job_by_id_or_key(store: Store, name: str) -> Stored | None:
    """The job with this id, or else the newest that was deferred with this key."""
    return job_store(store).read(name) or job_store(store).read(key=name)


def transitions(found: Stored) -> list[Transition]:
    """Oldest first."""
    return [Transition(*json.loads(line)) for line in found.history.split("\n")[:-1]]


def totals(store: Store, due_by: int) -> Totals:
    return _queries(store).totals(due_by)


def upcoming_jobs(store: Store, count: int) -> list[Job]:
    """The scheduled jobs that are due first."""
    return _queries(store).upcoming(count)


def backlog(store: Store) -> Backlog:
    return _queries(store).backlog()


def live_workers(store: Store) -> list[Worker]:
    return job_store(store).workers()


class _Queries(Protocol):
    def find(self, where: Filter, order: Order, count: int | None) -> Iterator[Stored]: ...

    def totals(self, due_by: int) -> Totals: ...

    def upcoming(self, count: int) -> list[Job]: ...

    def backlog(self) -> Backlog: ...


def _queries(store: Store) -> _Queries:
    redis: Callable[[Any], _Queries] = RedisJobQueries
    return store.part(redis=redis, sqlite=SqliteJobQueries)
