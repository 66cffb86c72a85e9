"""Read-only views of counters, history and demand. Times are in milliseconds."""

from __future__ import annotations

from collections import Counter

from ..core.messages import Route
from ..jobs.engine.tally import BOUNDS
from ..jobs.queries import job_counts
from ..rooms.queries import KnownRoom, known_rooms
from ..storage.base import Store
from ..storage.lockstep import read_each
from .counters import OTHER, Counters, Spread
from .demand import demand_by_route, has_worker
from .history import STEP, Point, points
from .store import stats_store

__all__ = [
    "BOUNDS",
    "OTHER",
    "STEP",
    "Counters",
    "Point",
    "Spread",
    "counters",
    "has_worker",
    "queue_demand",
    "queue_history",
    "room_history",
]


def counters(store: Store) -> Counters:
    return Counters.of(stats_store(store).series())


def room_history(store: Store, name: str, since: int | None = None) -> list[Point]:
    """Oldest first, one for each ``STEP`` up to the present one, for three days at most."""
    return points(store, f"room:{name}", since)


def queue_history(store: Store, name: str | None, since: int | None = None) -> list[Point]:
    """The same for a queue, or with no name for all of them together."""
    return points(store, "all" if name is None else f"queue:{name}", since)


def queue_demand(store: Store) -> Counter[str]:
    """By queue, the jobs that more workers could start now: not those that wait for a limit or a time."""
    demand: Counter[str] = Counter()
    for route, jobs in demand_by_route(store, job_counts(store)).items():
        demand[Route.parse(route).queue] += jobs
    return demand


def limit_use(store: Store) -> dict[str, float]:
    """For each room that has no keys, the share of its tightest window or of its slots that is in use."""
    rooms = {name: room for name, room in known_rooms(store).items() if room.rules and not room.keyed}
    statuses = read_each(store, KnownRoom.status, rooms.values())
    return {name: status.use or 0 for name, status in zip(rooms, statuses, strict=True)}
