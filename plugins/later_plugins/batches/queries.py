"""Read-only views of batches. None reads the whole store in one step."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from ..core.errors import Failure
from ..core.records import load
from ..core.text import escape
from ..jobs.record import NEVER
from ..storage.base import Store
from .constants import OPEN_FOR
from .record import BatchRecord
from .redis.queries import RedisBatchQueries
from .results import BatchResults, not_found
from .sql.queries import SqliteBatchQueries
from .store import batch_store

__all__ = [
    "BatchRecord",
    "ErrorGroup",
    "active_batches",
    "all_batches",
    "batch_named",
    "batch_page",
    "condition",
    "error_groups",
    "outcomes",
    "time_left",
]

_MOST_ERRORS = 500


@dataclass(frozen=True)
class ErrorGroup:
    """The errors of one type, with one of them and its member's key."""

    count: int
    key: str
    failure: Failure


def all_batches(store: Store) -> Iterator[BatchRecord]:
    """In no order."""
    return batch_store(store).scan()


def active_batches(store: Store, count: int) -> list[BatchRecord]:
    """Up to ``count`` batches, starting with those that wait only for their members."""
    return _queries(store).active(count, 0, NEVER)


def batch_page(store: Store, count: int, skip: int = 0) -> tuple[list[BatchRecord], int | None]:
    """Unfinished batches, then those that are kept longest; and the ``skip`` of the next page, if there is one."""
    now, found = store.now(), _queries(store).active(count + 1, skip, NEVER)
    page = {batch.id: batch for batch in found[:count]}
    if not skip:  # a batch that is being filled has its timer among those of the ended ones
        page |= {batch.id: batch for batch in _queries(store).active(count, 0, now + OPEN_FOR) if batch.open}
    kept = (batch for batch in page.values() if not batch.done or batch.expires > now)
    return sorted(kept, key=lambda batch: (batch.done, -batch.created)), skip + count if len(found) > count else None


def batch_named(store: Store, batch_id: str) -> BatchRecord:
    """Raises ``BatchNotFound`` if there is none."""
    name = BatchResults(batch_id).id
    if batch := batch_store(store).status(escape(name)):
        return batch
    raise not_found(name, store)


def outcomes(
    store: Store, batch: BatchRecord, part: Literal["results", "errors"], *, peek: bool = False
) -> Iterator[tuple[str, Any]]:
    """Each member's key with its result or its error, in the order of adding.

    Reading the results of an ended batch starts its last day, unless it is a ``peek``.
    """
    start = 0
    while True:
        page = batch_store(store).read(batch.id, part, start, peek=peek)
        if page is None:
            raise not_found(batch.name, store)
        yield from page["values"].items()
        if not (start := page["next"]):
            return


def error_groups(store: Store, batch: BatchRecord) -> list[ErrorGroup]:
    """The commonest first. Of very many errors only some are counted, so the counts may not add up to ``failed``."""
    found = _queries(store).errors(batch, _MOST_ERRORS) if batch.failed else []
    groups = (ErrorGroup(count, key, load(Failure, json.loads(failure))) for count, key, failure in found)
    return sorted(groups, key=lambda group: (-group.count, group.failure.type))


def time_left(batch: BatchRecord, now: int) -> int | None:
    """In milliseconds, at its pace so far. ``None`` if it has none, or nothing is left."""
    ended = batch.succeeded + batch.failed
    return (now - batch.created) * batch.pending // ended if ended and batch.pending and not batch.stopped else None


def condition(batch: BatchRecord) -> str:
    if not batch.done:
        return "open" if batch.open else "running"
    if batch.failed or batch.aborted or batch.failed_callbacks:
        return "failed"
    return "cancelled" if batch.cancelled or batch.stopped else "succeeded"


class _Queries(Protocol):
    def active(self, count: int, skip: int, latest: int) -> list[BatchRecord]: ...

    def errors(self, batch: BatchRecord, most: int) -> list[tuple[int, str, str]]: ...


def _queries(store: Store) -> _Queries:
    redis: Callable[[Any], _Queries] = RedisBatchQueries
    return store.part(redis=redis, sqlite=SqliteBatchQueries)
