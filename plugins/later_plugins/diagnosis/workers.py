"""The live workers of a store, and the queues that they serve."""

from __future__ import annotations

from collections.abc import Iterable

from ..core.durations import SECOND
from ..core.messages import Route
from ..jobs.queries import HERE, Worker
from ..runtime.taking import EVERY_QUEUE

LATE = 10 * SECOND
"""A pump looks at least once a second, so a job that has been due for this long is overdue."""


def is_served(route: str, workers: Iterable[Worker]) -> bool:
    """A pump that runs alone stands in for the workers of every queue of its broker."""
    ways = {route, str(Route(Route.parse(route).broker, EVERY_QUEUE))}
    return route == str(HERE) or any(ways.intersection(worker.routes) for worker in workers)


def queues_of(worker: Worker) -> str:
    return ", ".join(sorted(Route.parse(route).queue or "(all)" for route in worker.routes))
