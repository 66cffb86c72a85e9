"""Adds the present to the history. Every pump tries at each beat, and the first to come does it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict

from ..core.durations import MINUTE
from ..core.messages import Route
from ..core.phrases import counted, span
from ..core.records import to_json
from ..core.settings import settings
from ..jobs.queries import JobCount, job_counts, live_workers
from ..storage.base import Store
from .counters import Counters
from .demand import demand_by_route, has_worker
from .history import COUNTS, STEP, Sample, Table, sample_in, slot_name, table_in
from .queries import limit_use
from .store import stats_store

MOST_ROWS = 200
"""A slot keeps the busiest rooms and queues."""

_LEASES_UNSERVED = 2


class HistoryWork:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._due = False

    def beat(self) -> None:
        self._due = self._store.clock is None  # a test's clock may stop a million times

    def tick(self) -> int | None:
        if self._due:
            self._due = False
            sample(self._store, unless_within=min(settings().lease // 4, MINUTE))
        return None


def sample(store: Store, unless_within: int = 0) -> None:
    stats, now = stats_store(store), store.now()
    old, slot = stats.read(["latest", slot_name(now)])
    last = sample_in(old)
    if 0 <= now - last.time < unless_within:
        return
    counters, counts = Counters.of(stats.series()), job_counts(store)
    new = Sample(now, _totals(counters))
    table = table_in(slot, now)
    _add(table, last.totals, new.totals, _waiting(counts), limit_use(store))
    unserved = _note_unserved(store, counts, last, new)
    busiest = dict(sorted(table.items(), key=lambda row: -sum(row[1][:-1]))[:MOST_ROWS])
    stats.swap(old, {"latest": to_json(asdict(new)), slot_name(now): to_json([now - now % STEP, busiest])}, unserved)


def _totals(counters: Counters) -> Table:
    table: Table = {}

    def add(name: str, what: str, count: int) -> None:
        table.setdefault(name, [0] * len(COUNTS))[COUNTS.index("failed" if what == "expired" else what)] += count

    for what, by_room in (("started", counters.room_starts), ("refused", counters.refusals)):
        for room, count in by_room.items():
            add(f"room:{room}", what, count)
    for (room, state), count in counters.room_ended.items():
        add(f"room:{room}", state, count)
    starts = {(queue, "started"): count for queue, count in counters.queue_starts.items()}
    for (queue, what), count in (starts | counters.queue_ended).items():
        add(f"queue:{queue}", what, count)
        add("all", what, count)
    return table


def _waiting(counts: Sequence[JobCount]) -> Counter[str]:
    waiting: Counter[str] = Counter()
    for each in counts:
        if each.state in ("waiting", "queued"):
            names = [*(f"room:{room}" for room in each.rooms), f"queue:{each.queue}", "all"]
            waiting.update(dict.fromkeys(names, each.count))
    return waiting


def _add(table: Table, before: Table, totals: Table, waiting: Counter[str], use: Mapping[str, float]) -> None:
    percent, nothing = {f"room:{room}": round(share * 100) for room, share in use.items()}, [0] * len(COUNTS)
    for name in sorted({*totals, *waiting, *percent}):
        new = (max(a - b, 0) for a, b in zip(totals.get(name, nothing), before.get(name, nothing), strict=False))
        *counts, most_waiting, most_use = table.get(name, [*nothing, 0, -1])
        row = [a + b for a, b in zip(counts, new, strict=False)]
        row += [max(most_waiting, waiting[name]), max(most_use, percent.get(name, -1))]
        if max(row) > 0:
            table[name] = row


def _note_unserved(store: Store, counts: Sequence[JobCount], last: Sample, new: Sample) -> dict[str, str]:
    """The queues to raise an alert for. Each has one, until it has had a worker or been empty."""
    workers, found = live_workers(store), {}
    alone = [each for each in counts if not has_worker(each.route, workers)]
    for route, jobs in sorted(demand_by_route(store, alone).items()):
        since = last.unserved.get(route, new.time)
        if jobs and since and new.time - since >= _LEASES_UNSERVED * settings().lease:
            found[Route.parse(route).queue] = f"{counted(jobs, 'job')} could start, for {span(new.time - since)} now"
            since = 0
        if jobs or not since:
            new.unserved[route] = since
    return found
