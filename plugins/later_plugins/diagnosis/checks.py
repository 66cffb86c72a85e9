"""What ``later doctor`` looks for, as far as the store alone can tell."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Iterator
from dataclasses import replace

from ..core.broker_words import host_in_words
from ..core.messages import Route
from ..core.phrases import counted
from ..core.sanitize import one_line
from ..health.checks import health
from ..health.finding import Finding
from ..jobs import queries
from ..rooms.queries import waiting_by_route
from ..storage.base import Store
from . import flow
from .stuck import held_keys
from .tasks import unknown_tasks
from .workers import LATE

UNUSABLE = Finding("jobs", "skipped", "workers and jobs are checked once the store can be used")
_MOST = 20
"""How many keys, and how many tasks, are named."""


def findings(
    store: Store, *, store_checks: bool = True, exists: Callable[[str, str], bool] | None = None
) -> list[Finding]:
    """``store_checks`` try a write and a notification; the rest only reads. ``exists`` is for ``unknown_tasks``."""
    # A fault may quote a server's error, with an address in it.
    own = [replace(one, message=one_line(one.message)) for one in health(store)] if store_checks else []
    if any(finding.level == "fault" and finding.check not in ("persistence", "writes") for finding in own):
        return [*own, UNUSABLE]
    now, workers = store.now(), queries.live_workers(store)
    totals = queries.totals(store, now - LATE)
    return [
        *own,
        flow.pumps(workers, totals),
        flow.overdue(workers, totals, now),
        *flow.queues(workers, queries.backlog(store), waiting_by_route(store)),
        *_keys(store),
        *_tasks(store, exists),
    ]


def _keys(store: Store) -> Iterator[Finding]:
    held = held_keys(store, _MOST + 1)
    stuck = [one for one in held if one.level != "ok"]
    for one in stuck[:_MOST]:
        job = one.holders[0].job if one.holders else None
        level = "warning" if one.status.cause == "no_worker" else one.level  # the fault is its queue's, or its task's
        yield Finding("rooms", level, one.message, one.fix, one.room, one.status.label or None, job)
    if len(stuck) > _MOST:
        yield Finding("rooms", "warning", "more keys are stuck", "list a room's with `later rooms keys NAME`")
    elif moving := held[len(stuck) :]:
        more = "; and more" if moving[3:] else ""
        yield Finding("rooms", "ok", f"held, and not for long so far: {'; '.join(m.message for m in moving[:3])}{more}")
    elif not stuck:
        yield Finding("rooms", "ok", "no room or key is stuck")


def _tasks(store: Store, exists: Callable[[str, str], bool] | None) -> Iterator[Finding]:
    for task, route, jobs in unknown_tasks(store, exists)[:_MOST]:
        message = (
            f"no {host_in_words(route)} worker of the queue {Route.parse(route).queue!r} knows the task {task}, "
            f"which has {counted(jobs, 'stored job')}"
        )
        fix = f"deploy a worker that has it, or `later cancel --task {shlex.quote(task)}`"
        yield Finding("tasks", "fault", message, fix)
