"""Read-only views of workflow runs. None reads the whole store in one step."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, Protocol

from ..core.records import load
from ..storage.base import Store
from .record import RunRecord
from .redis.queries import RedisRunQueries
from .sql.queries import SqliteRunQueries
from .store import workflow_store

__all__ = ["RunRecord", "find_runs", "run_by_id", "run_ids_starting", "run_page"]

_MOST_LOOKED_AT = 1_000


def find_runs(store: Store, workflow: str | None = None, state: str | None = None) -> Iterator[RunRecord]:
    """In no order."""
    return (run for run in workflow_store(store).scan() if workflow in (None, run.name) and state in (None, run.state))


def run_page(
    store: Store, count: int, skip: int = 0, *, search: str = "", state: str | None = None
) -> tuple[list[RunRecord], int | None]:
    """Runs, newest first, and the ``skip`` of the next page if there is one.

    ``search`` is part of a workflow's name or of a run's id. A page stops short if matches are rare.
    """
    now, search, found = store.now(), search.casefold(), list[RunRecord]()
    for start in range(skip, skip + _MOST_LOOKED_AT, count + 1):
        records = _queries(store).newest(count + 1, start)
        for place, record in enumerate(records, start):
            run = load(RunRecord, record) if record else None
            if not run or (run.ended and run.ended + run.keep <= now) or state not in (None, run.state):
                continue
            if search in run.name.casefold() or search in run.id:
                if len(found) == count:
                    return found, place
                found.append(run)
        if len(records) <= count:
            return found, None
    return found, start + count + 1


def run_by_id(store: Store, run_id: str) -> RunRecord | None:
    found = workflow_store(store).read(run_id, (), most=0)
    return found[0] if found else None


def run_ids_starting(store: Store, start: str) -> list[str]:
    """In order. The index also has runs that have expired and are not yet deleted, which are left out."""
    return sorted(run_id for run_id in _queries(store).ids(start) if run_by_id(store, run_id))


class _Queries(Protocol):
    def ids(self, start: str) -> set[str]: ...

    def newest(self, count: int, skip: int) -> list[Any]: ...


def _queries(store: Store) -> _Queries:
    redis: Callable[[Any], _Queries] = RedisRunQueries
    return store.part(redis=redis, sqlite=SqliteRunQueries)
