"""Read-only views of waiting rooms, and of the jobs in them."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

from ..jobs.queries import Filter, count_jobs, job_counts
from ..jobs.record import NEVER, Job
from ..storage.base import Store
from ..storage.lockstep import read_each
from .delays import explain
from .engine.models import lane_id
from .keys import Key, key_of, label_of, parts_of
from .known import KeyPage, KnownRoom, known_rooms
from .reading import room_queries
from .status import RoomStatus
from .views import CAUSES, Cause, Hold

__all__ = [
    "CAUSES",
    "Cause",
    "Hold",
    "Key",
    "KeyPage",
    "KnownRoom",
    "RoomStatus",
    "hold_on",
    "key_of",
    "known_rooms",
    "label_of",
    "read_each",
    "waiting_by_route",
    "with_listed_key",
]


def with_listed_key(store: Store, where: Filter) -> Filter:
    """A typed key that no job has may be a label from a list of keys, such as ``acme/eu`` or ``(none)``."""
    if not isinstance(where.key, str | tuple):
        return where
    typed = (where.key,) if isinstance(where.key, str) else where.key
    listed = parts_of("/".join(typed))
    if listed == typed or count_jobs(store, Filter(key=typed)) or not count_jobs(store, Filter(key=listed)):
        return where
    return replace(where, key=listed)


def waiting_by_route(store: Store) -> Counter[str]:
    """How many jobs are in waiting rooms, for each ``<broker>|<queue>``."""
    counts: Counter[str] = Counter()
    for found in job_counts(store):
        if found.state == "waiting":
            counts[found.route] += found.count
    return counts


def hold_on(store: Store, job: Job, most: int = NEVER) -> Hold | None:
    """What keeps a job waiting, or ``None`` if it is in no room.

    ``most`` bounds the work on SQLite. Where so many are ahead, it gives that number and no time.
    """
    position = room_queries(store).position(job.id, lane_id(job), most)
    if position is None:
        return None
    hold = explain(store, job, position)
    return hold if hold.ahead < most or store.kind == "redis" else replace(hold, ahead=most, until=None)
