"""Cancels or retries every job that passes a filter, a bounded step at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any, NamedTuple, Protocol

from ..storage.current import Runtime
from .filters import UNSTARTED, Filter
from .index import DEAD
from .publishing import claiming_if_eager
from .queries import STEP, matching_jobs, oldest_first
from .replies import Stepped


class BulkStep(NamedTuple):
    """How many jobs one step looked at, and how many of those it changed."""

    seen: int
    changed: int


def cancellable(where: Filter) -> Filter:
    return where.within(UNSTARTED)


def retryable(where: Filter) -> Filter:
    return where.within(DEAD)


def cancel_steps(runtime: Runtime, where: Filter, among: Iterable[str] | None = None) -> Iterator[BulkStep]:
    """``among`` gives the ids of jobs that the caller has found with this filter, to take in place of all."""
    return _steps(runtime, cancellable(where), _bulk(runtime).cancel, among)


def retry_steps(runtime: Runtime, where: Filter, among: Iterable[str] | None = None) -> Iterator[BulkStep]:
    """A job that is retried becomes the newest, so the oldest goes first, and none is met again if it fails."""
    if among is None:
        among = (one.job.id for one in oldest_first(runtime.store, retryable(where)))
    return _steps(runtime, retryable(where), _bulk(runtime).retry, among)


def _steps(
    runtime: Runtime, where: Filter, step: Callable[..., Stepped[Any]], among: Iterable[str] | None
) -> Iterator[BulkStep]:
    found = (one.job.id for one in matching_jobs(runtime.store, where)) if among is None else iter(among)
    while ids := list(islice(found, STEP)):
        while ids:
            progress = BulkStep(*claiming_if_eager(runtime, partial(step, ids, where.states)))
            ids = ids[progress.seen :]
            yield progress


class _Bulk(Protocol):
    """Each step changes those of the jobs that are still in one of the states, and gives the fields of ``BulkStep``."""

    def cancel(self, ids: Sequence[str], states: Sequence[str], claim: str | None) -> Stepped[list[int]]: ...

    def retry(self, ids: Sequence[str], states: Sequence[str], claim: str | None) -> Stepped[list[int]]: ...


def _bulk(runtime: Runtime) -> _Bulk:
    return runtime.store.part(redis=_redis, sqlite=_sqlite)


def _redis(store: Any) -> _Bulk:
    from .redis.bulk import RedisBulk

    return RedisBulk(store)


def _sqlite(store: Any) -> _Bulk:
    from .sql.bulk import SqliteBulk

    return SqliteBulk(store)
