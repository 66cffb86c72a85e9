"""Read-only views of batches. None reads the whole store in one step."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, Literal, Protocol

from ..core.text import escape
from ..storage.base import Store
from .record import BatchRecord
from .redis.queries import RedisBatchQueries
from .results import BatchResults, not_found
from .sql.queries import SqliteBatchQueries
from .store import batch_store

__all__ = ["BatchRecord", "active_batches", "all_batches", "batch_named", "condition", "outcomes"]


def all_batches(store: Store) -> Iterator[BatchRecord]:
    """In no order."""
    return batch_store(store).scan()


def active_batches(store: Store, count: int) -> list[BatchRecord]:
    """Up to ``count`` batches, starting with those that wait only for their members."""
    return _queries(store).active(count)


def batch_named(store: Store, batch_id: str) -> BatchRecord:
    """Raises ``BatchNotFound`` if there is none."""
    name = BatchResults(batch_id).id
    if batch := batch_store(store).status(escape(name)):
        return batch
    raise not_found(name, store)


def outcomes(store: Store, batch: BatchRecord, part: Literal["results", "errors"]) -> Iterator[tuple[str, Any]]:
    """Each member's key with its result or its error, in the order of adding."""
    start = 0
    while True:
        page = batch_store(store).read(batch.id, part, start)
        if page is None:
            raise not_found(batch.name, store)
        yield from page["values"].items()
        if not (start := page["next"]):
            return


def condition(batch: BatchRecord) -> str:
    if not batch.done:
        return "open" if batch.open else "running"
    if batch.failed or batch.aborted or batch.failed_callbacks:
        return "failed"
    return "cancelled" if batch.cancelled or batch.stopped else "succeeded"


class _Queries(Protocol):
    def active(self, count: int) -> list[BatchRecord]: ...


def _queries(store: Store) -> _Queries:
    redis: Callable[[Any], _Queries] = RedisBatchQueries
    return store.part(redis=redis, sqlite=SqliteBatchQueries)
