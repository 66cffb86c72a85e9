"""How many jobs more workers could start now."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from ..core.messages import Route
from ..jobs.queries import JobCount, Worker
from ..jobs.record import LOCAL
from ..rooms.constants import UNIT
from ..rooms.queries import KnownRoom, known_rooms
from ..storage.base import Store
from ..storage.lockstep import read_each
from .store import stats_store

MOST_LANES = 200
"""Of one route. Where more are due, these stand for all."""
_AT_ONCE = 50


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
        if each.state in ("queued", "waiting"):
            (demand if each.state == "queued" else waiting)[each.route] += each.count
    rooms = {room.id: room for room in known_rooms(store).values()} if waiting else {}
    for route, jobs in waiting.items():
        lanes, due = stats_store(store).due_lanes(route, MOST_LANES)
        needs = [(lane[1:].partition("\n")[0].split(","), size) for lane, size in lanes]
        needs = [(limits, math.ceil(size / _per_call(rooms, limits[-1]))) for limits, size in needs]
        free = _free(store, rooms, {limit for limits, _ in needs for limit in limits})
        found = sum(_use([free[each] for each in limits], size, max(due / len(lanes), 1)) for limits, size in needs)
        demand[route] += min(round(found), jobs)
    return demand


def has_worker(route: str, workers: Iterable[Worker]) -> bool:
    """A plain worker with no queue of its own takes from all, but a pump that runs alone runs no job."""
    ways = {route, str(Route(Route.parse(route).broker, ""))} if route.startswith(LOCAL) else {route}
    return any(ways.intersection(worker.routes) for worker in workers if not worker.name.startswith("pump@"))


def _per_call(rooms: Mapping[str, KnownRoom], limit: str) -> int:
    """More than one where a lane's last limit gathers the items of ``@coalesce``."""
    room = rooms.get(limit.partition(":")[0])
    return max((rule.get("size", 1) for rule in room.rules.values()), default=1) if room else 1


def _free(store: Store, rooms: Mapping[str, KnownRoom], limits: set[str]) -> dict[str, _Free]:
    free = {limit: _Free(math.inf, keyed=not limit.endswith(":")) for limit in limits}
    pages: list[tuple[KnownRoom, list[str]]] = []
    for name in {limit.partition(":")[0] for limit in limits} & rooms.keys():
        ids = [limit for limit in limits if limit.startswith(f"{name}:")]
        pages += ((rooms[name], ids[start : start + _AT_ONCE]) for start in range(0, len(ids), _AT_ONCE))
    for found in read_each(store, lambda page: page[0].figures(page[1]), pages):
        for figures in found["limits"]:
            free[figures["id"]].starts = _starts_left(figures)
    return free


def _use(limits: list[_Free], jobs: int, weight: float) -> float:
    """Start what fits of ``weight`` lanes like this one, which have keys of their own and share the other limits."""
    starts = min(jobs * weight, *(limit.starts * (weight if limit.keyed else 1) for limit in limits))
    for limit in limits:
        limit.starts -= starts / (weight if limit.keyed else 1)
    return starts


def _starts_left(figures: Mapping[str, Any]) -> float:
    """For jobs of the average cost of those that wait. If nothing holds the first, at least that one fits."""
    if figures.get("cause") not in (None, "no_worker") and not figures.get("held_by"):
        return 0
    cost = figures["backlog"] / figures["starts"] if figures.get("starts") else UNIT
    amounts = [window["capacity"] - window["used"] for window in figures.get("windows") or ()]
    amounts += [figures["observed"]] if figures.get("observed") is not None else []
    slots = [figures["slots"]] if figures.get("slots") is not None else []
    return max(min([*(max(amount // cost, 1) for amount in amounts if cost), *slots], default=math.inf), 0)
