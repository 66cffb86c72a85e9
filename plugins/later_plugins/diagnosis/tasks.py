"""Stored jobs whose task no worker knows."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from ..core.messages import ENDED
from ..jobs.queries import job_counts, live_workers
from ..storage.base import Store
from .workers import is_served


class UnknownTask(NamedTuple):
    task: str
    route: str
    jobs: int


def unknown_tasks(store: Store, exists: Callable[[str, str], bool] | None = None) -> list[UnknownTask]:
    """Those that their queue's workers lack, most jobs first. A queue with no worker is another fault.

    Only Celery's workers have a list of tasks. For the others, ``exists`` is asked, with the task and its route.
    """
    counts: Counter[tuple[str, str]] = Counter()
    for found in job_counts(store):
        if found.state != "running" and found.state not in ENDED:
            counts[found.task, found.route] += found.count
    workers, unknown = live_workers(store), []
    for (task, route), count in counts.most_common():
        serving = [worker for worker in workers if is_served(route, [worker])]
        if (serving and not any(worker.may_know(task) for worker in serving)) or (exists and not exists(task, route)):
            unknown.append(UnknownTask(task, route, count))
    return unknown
