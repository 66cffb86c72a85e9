"""How many jobs more workers could start now."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from ..core.messages import Route
from ..jobs.queries import HERE, JobCount, Worker
from ..jobs.record import LOCAL
from ..rooms.constants import UNIT
from ..rooms.queries import known_rooms
from ..storage.base import Store
from .store import stats_store

MOST_LANES = 200
"""Of one route. Where more are due, these stand for all."""


@dataclass
class _Free:
    """What one limit has left."""

    starts: float
    keyed: bool


def demand_by_route(store: Store, counts: Iterable[JobCount]) -> Counter[str]:
    """For the routes in ``counts``. Each is worked out as if it had to itself the limits that it shares with others."""
    demand: Counter[str] = Counter()
    waiting: Counter[str] = Counter()
    for each in counts:
        if each.route != str(HERE) and each.state in ("queued", "waiting"):
            (demand if each.state == "queued" else waiting)[each.route] += each.count
    rooms = {room.id: room for room in known_rooms(store).values()} if waiting else {}
    for route, jobs in waiting.items():
        lanes, due = stats_store(store).due_lanes(route, MOST_LANES)
        free: dict[str, _Free] = {}
        found = 0.0
        for lane, size in lanes:
            limits = lane[1:].partition("\n")[0].split(",")
            for limit in set(limits) - free.keys():
                room = rooms.get(limit.partition(":")[0])
                starts = _starts_left(room.figures(limit)) if room else math.inf
                free[limit] = _Free(starts, keyed=not limit.endswith(":"))
            found += _use([free[limit] for limit in limits], size, weight=max(due / len(lanes), 1))
        demand[route] += min(round(found), jobs)
    return demand


def has_worker(route: str, workers: Iterable[Worker]) -> bool:
    """A plain worker with no queue of its own takes from all, but a pump that runs alone runs no job."""
    ways = {route, str(Route(Route.parse(route).broker, ""))} if route.startswith(LOCAL) else {route}
    return any(ways.intersection(worker.routes) for worker in workers if not worker.name.startswith("pump@"))


def _use(limits: list[_Free], jobs: int, weight: float) -> float:
    """Start what fits of ``weight`` lanes like this one, which have keys of their own and share the other limits."""
    starts = min(jobs * weight, *(limit.starts * (weight if limit.keyed else 1) for limit in limits))
    for limit in limits:
        limit.starts -= starts / (weight if limit.keyed else 1)
    return starts


def _starts_left(figures: Mapping[str, Any]) -> float:
    """For jobs of the average cost of those that wait."""
    if figures.get("cause") or figures["paused"] > figures["now"]:
        return 0
    cost = figures["backlog"] / figures["waiting"] if figures["waiting"] else UNIT
    amounts = [window["capacity"] - window["used"] for window in figures.get("windows") or ()]
    amounts += [figures["observed"]] if figures.get("observed") is not None else []
    slots = [figures["slots"]] if figures.get("slots") is not None else []
    return max(min([*(amount // cost for amount in amounts if cost), *slots], default=math.inf), 0)
