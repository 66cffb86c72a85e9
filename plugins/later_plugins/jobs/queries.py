"""Read-only views of jobs and workers. Each step is bounded, and reads the sets of ``index.py``."""

from __future__ import annotations

import heapq
import json
from collections import Counter
from collections.abc import Iterator
from itertools import count as count_from
from typing import Any, Protocol

from ..core.messages import ENDED
from ..core.text import shown
from ..storage.base import Store
from .constants import HERE_ROUTE
from .filters import STATES, UNSTARTED, Filter, filter_of
from .index import DEAD, Kind
from .record import HERE, Job, Stored
from .store import job_store
from .takings import Worker
from .views import Backlog, JobCount, JobPage, Slice, Source, Totals, Transition

__all__ = [
    "DEAD",
    "HERE",
    "STATES",
    "UNSTARTED",
    "Backlog",
    "Filter",
    "Job",
    "JobCount",
    "JobPage",
    "Stored",
    "Totals",
    "Worker",
    "backlog",
    "count_jobs",
    "counts_at_once",
    "dead_jobs",
    "filter_of",
    "job_by_id_or_key",
    "job_counts",
    "job_page",
    "live_workers",
    "matching_jobs",
    "payload_of",
    "totals",
    "transitions",
    "upcoming_jobs",
]

STEP = 200
"""The most jobs that one step reads."""


def job_page(store: Store, where: Filter, count: int = 50, cursor: str | None = None) -> JobPage:
    """Newest first, without results. Whatever happens to a job between pages, it is on no second one.

    It takes only a few steps, so where matches are rare a page may be short or empty and still have a cursor.
    """
    if cursor is not None and not (cursor.isascii() and cursor.isdigit() and len(cursor) < 16):
        raise ValueError(f"{shown(cursor)} is not the cursor of a page of jobs")
    source, before, jobs = _narrowest(store, where)[0], None if cursor is None else int(cursor), list[Stored]()
    for size in (min(count + 1, STEP), STEP, STEP):
        found, before = _queries(store).slice(source, before, size)
        jobs += (one for one in found if where.passes(one.job))
        if len(jobs) > count:
            return JobPage(jobs[:count], str(jobs[count - 1].job.order))
        if before is None:
            return JobPage(jobs, None)
    return JobPage(jobs, str(before))


def matching_jobs(
    store: Store, where: Filter, wanted: int | None = None, before: int | None = None
) -> Iterator[Stored]:
    """Newest first, without results. ``wanted`` is how many the caller expects to read."""
    return _walk(store, where, _narrowest(store, where)[0], wanted, before)


def next_position(store: Store) -> int:
    """It is above that of every job so far."""
    newest = job_page(store, Filter(), 1)
    return newest.jobs[0].job.order + 1 if newest.jobs else int(newest.cursor or 0)


def rising_page(store: Store, where: Filter, count: int, start: int, width: int) -> tuple[list[Stored], int, int]:
    """Oldest first, the jobs at ``width`` positions from ``start``. Gives the start and the width to go on with.

    Indexes are read from the top, so a stretch with more than ``count`` jobs gives nothing yet, and is halved.
    """
    found = job_page(store, where, count, str(start + width))
    if width > 1 and int(found.cursor or 0) > start:
        return [], start, width // 2
    jobs = [one for one in reversed(found.jobs) if one.job.order >= start]
    return jobs, start + width, width * 2 if len(jobs) <= count // 2 else width


def oldest_first(store: Store, where: Filter) -> Iterator[Stored]:
    """Of the jobs that exist when it begins."""
    start, width = 0, (top := next_position(store))
    while start < top:
        jobs, start, width = rising_page(store, where, STEP - 1, start, min(width, top - start))
        yield from jobs


def dead_jobs(store: Store, where: Filter, wanted: int | None = None) -> Iterator[Stored]:
    """Those that failed or expired, the last to do so first."""
    where = where.within(DEAD)
    source, _ = _narrowest(store, where)
    if source.label and wanted:
        found = _walk(store, where, source)
        return iter(heapq.nlargest(wanted, found, lambda one: (one.job.died or 0, one.job.order % 1000)))
    return _walk(store, where, source._replace(label=None, states=("dead",)), wanted)


def count_jobs(store: Store, where: Filter) -> int:
    """Read from the sizes of sets, unless a label is combined with another filter."""
    source, size = _narrowest(store, where)
    if not counts_at_once(where):
        return sum(1 for _ in _walk(store, where, source))
    expired = _expired(store) if size and ENDED & {*where.states} else ()
    return max(size - sum(map(where.passes, expired)), 0)


def counts_at_once(where: Filter) -> bool:
    """Whether ``count_jobs`` can do without reading the jobs."""
    return not where.labels or where in (Filter(tag=where.tag), Filter(key=where.key), Filter(batch=where.batch))


def job_counts(store: Store) -> list[JobCount]:
    """Ended jobs count until a pump has deleted them."""
    sizes = ((state, Kind.parse(kind), size) for state, kind, size in _queries(store).sizes(STATES))
    counts = (JobCount(state, *kind, size) for state, kind, size in sizes if kind.route != HERE_ROUTE)
    return sorted(counts, key=lambda one: (STATES.index(one.state), one.task, one.route, one.rooms))


def job_by_id_or_key(store: Store, name: str) -> Stored | None:
    """The job with this id, or else the newest that was deferred with this key."""
    return job_store(store).read(name) or job_store(store).read(key=name)


def payload_of(store: Store, job_id: str) -> str | None:
    """Its message, until that is dropped."""
    return _queries(store).payload(job_id)


def transitions(found: Stored) -> list[Transition]:
    """Oldest first."""
    return [Transition(*json.loads(line)) for line in found.history.split("\n")[:-1]]


def totals(store: Store, due_by: int) -> Totals:
    counts, (expired, overdue, oldest) = job_counts(store), _queries(store).overdue(due_by)
    ended = sum(one.count for one in counts if one.state in ENDED)
    return Totals(sum(one.count for one in counts) - ended, max(ended - expired, 0), overdue, oldest)


def upcoming_jobs(store: Store, count: int) -> list[Job]:
    """The scheduled jobs that are due first."""
    return _queries(store).upcoming(count)


def backlog(store: Store) -> Backlog:
    queued: Counter[str] = Counter()
    for one in job_counts(store):
        queued[one.route] += one.count if one.state == "queued" else 0
    brokers = sorted({route.partition("|")[0] for route in +queued})
    return Backlog(+Counter(dict(zip(brokers, _queries(store).unpublished(brokers), strict=True))), +queued)


def live_workers(store: Store) -> list[Worker]:
    return job_store(store).workers()


def _narrowest(store: Store, where: Filter) -> tuple[Source, int]:
    """The fewest entries among which are all the jobs that pass, and how many they are."""
    queries = _queries(store)
    sizes = queries.sizes(where.states)
    skipped = {kind for _, kind, _ in sizes if not where.allows(Kind.parse(kind))}
    by_kind = Source(None, where.states, tuple(sorted(skipped)))
    sources = [(by_kind._replace(label=label), queries.label_size(label)) for label in where.labels]
    sources.append((by_kind, sum(size for _, kind, size in sizes if kind not in skipped)))
    return min(sources, key=lambda source: source[1])


def _walk(
    store: Store, where: Filter, source: Source, wanted: int | None = None, before: int | None = None
) -> Iterator[Stored]:
    count = min(wanted or STEP, STEP)
    while True:
        jobs, before = _queries(store).slice(source, before, count)
        yield from (found for found in jobs if where.passes(found.job))
        if before is None:
            return
        count = STEP


def _expired(store: Store) -> Iterator[Job]:
    """The jobs whose time is up, and that no pump has deleted yet."""
    for start in count_from(0, STEP):
        jobs, more = _queries(store).expired(start, STEP)
        yield from jobs
        if not more:
            return


class _Queries(Protocol):
    def sizes(self, states: tuple[str, ...]) -> list[tuple[str, str, int]]:
        """The state, kind and size of each set of these states that has a job."""

    def label_size(self, label: str) -> int: ...

    def slice(self, source: Source, before: int | None, count: int) -> Slice:
        """The jobs at the next ``count`` entries, and any that share the last position. None is past its time."""

    def expired(self, start: int, count: int) -> tuple[list[Job], bool]:
        """Some of the jobs that are past their time, and whether there may be more."""

    def overdue(self, due_by: int) -> tuple[int, int, int | None]:
        """How many jobs are past their time, how many needed a look by then, and when the first of those did."""

    def payload(self, job_id: str) -> str | None: ...

    def upcoming(self, count: int) -> list[Job]: ...

    def unpublished(self, brokers: list[str]) -> list[int]: ...


def _queries(store: Store) -> _Queries:
    return store.part(redis=_redis, sqlite=_sqlite)


def _redis(store: Any) -> _Queries:
    from .redis.queries import RedisJobQueries

    return RedisJobQueries(store)


def _sqlite(store: Any) -> _Queries:
    from .sql.queries import SqliteJobQueries

    return SqliteJobQueries(store)
