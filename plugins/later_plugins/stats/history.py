"""A few days of figures for each room and queue.

The store has a fixed number of entries, each of them JSON. ``latest`` is the last ``Sample``. The others form a ring,
with one slot for each ``STEP`` of time.
"""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ..core.durations import DAY, MINUTE
from ..core.records import load
from ..storage.base import Store
from .store import stats_store

STEP = 5 * MINUTE
SLOTS = 3 * DAY // STEP
COUNTS = ("started", "succeeded", "failed", "cancelled", "refused")
_SLOTS_PER_READ = 72

Table = dict[str, list[int]]
"""For ``room:<name>``, ``queue:<name>`` and ``all``: the ``COUNTS``, and in a slot also waiting and use in percent."""


@dataclass(frozen=True)
class Point:
    """One ``STEP``. A job that expires counts as failed."""

    time: int
    started: int = 0
    succeeded: int = 0
    failed: int = 0
    cancelled: int = 0
    refused: int = 0
    waiting: int = 0
    """The most that was seen. For a queue, that is of jobs in rooms and jobs that wait for a worker."""
    use: float | None = None
    """The most that was seen of the limit in use, from 0 to 1. ``None`` for a queue, a keyed room or an idle step."""


@dataclass
class Sample:
    time: int = 0
    totals: Table = field(default_factory=dict)
    unserved: dict[str, int] = field(default_factory=dict)
    """Since when a route has had demand and no worker, or zero once that has raised an alert."""


def slot_name(time: int) -> str:
    return str(time // STEP % SLOTS)


def table_in(slot: str, time: int) -> Table:
    """Empty if the slot is left from an earlier round of the ring."""
    start, table = json.loads(slot or "[0, {}]")
    return dict(table) if start == time - time % STEP else {}


def sample_in(text: str) -> Sample:
    return load(Sample, json.loads(text or "{}"))


def points(store: Store, name: str, since: int | None) -> list[Point]:
    last = (now := store.now()) - now % STEP
    first = max((since or 0) // STEP * STEP, last - (SLOTS - 1) * STEP)
    return [_point(time, table.get(name)) for time, table in _tables(store, range(first, last + 1, STEP))]


def _tables(store: Store, times: Sequence[int]) -> Iterator[tuple[int, Table]]:
    for start in range(0, len(times), _SLOTS_PER_READ):
        some = times[start : start + _SLOTS_PER_READ]
        for time, slot in zip(some, stats_store(store).read(list(map(slot_name, some))), strict=True):
            yield time, table_in(slot, time)


def _point(time: int, row: list[int] | None) -> Point:
    if row is None:
        return Point(time)
    started, succeeded, failed, cancelled, refused, waiting, use = row[:7]
    return Point(time, started, succeeded, failed, cancelled, refused, waiting, use / 100 if use >= 0 else None)
