"""Checks that jobs are moving: pumps, overdue jobs, and queues that nobody serves."""

from __future__ import annotations

import shlex
from collections import Counter
from collections.abc import Iterator, Sequence

from ..core.broker_words import broker_in_words, host_name
from ..core.messages import Route
from ..core.phrases import counted, span
from ..health.finding import Finding
from ..jobs.queries import Backlog, Totals, Worker
from .workers import is_served

_NO_PUMP = "no worker or `later pump` is live"
_START = "start a worker, or `later pump --app MODULE` if workers scale to zero"
_WORKER = {
    "celery": "celery -A APP worker -Q {}",
    "rq": "rq worker -w later_rq.Worker {}",
    "local": "later run --app MODULE --queues {}",
}


def how_to_start(route: str) -> str:
    how = _WORKER.get(host_name(route))
    return f"start one: `{how.format(shlex.quote(Route.parse(route).queue))}`" if how else "start one"


def pumps(workers: Sequence[Worker], totals: Totals) -> Finding:
    if workers:
        return Finding(
            "pumps", "ok", f"{len(workers):,} live (workers and `later pump`, which queue jobs as they fall due)"
        )
    if totals.unfinished:
        return Finding("pumps", "fault", f"{_NO_PUMP}, with {counted(totals.unfinished, 'job')} unfinished", _START)
    return Finding("pumps", "warning", _NO_PUMP, _START)


def overdue(workers: Sequence[Worker], totals: Totals, now: int) -> Finding:
    if totals.oldest is None:
        return Finding("overdue", "ok", "no job is overdue")
    fix = 'the workers are behind or stuck: look for "held up" in their logs' if workers else _START
    message = f"{counted(totals.overdue, 'job')} overdue, the oldest by {span(now - totals.oldest)}"
    return Finding("overdue", "fault", message, fix)


def queues(workers: Sequence[Worker], backlog: Backlog, waiting: Counter[str]) -> Iterator[Finding]:
    faults = list(_unserved(workers, backlog, waiting))
    yield from faults or [Finding("queues", "ok", "every queue with jobs has a worker")]


def _unserved(workers: Sequence[Worker], backlog: Backlog, waiting: Counter[str]) -> Iterator[Finding]:
    for route in sorted({*waiting, *backlog.unstarted}):
        if not is_served(route, workers):
            broker, queue = Route.parse(route)
            counts = {"waiting": waiting[route], "queued": backlog.unstarted[route]}
            jobs = " and ".join(counted(count, f"{kind} job") for kind, count in counts.items() if count)
            message = f"the queue {queue!r} of {broker_in_words(broker)} has {jobs} and no worker"
            yield Finding("queues", "fault", message, how_to_start(route))
    pumped = {Route.parse(route).broker for worker in workers for route in worker.routes}
    for broker in sorted(backlog.unpublished.keys() - pumped):
        jobs = counted(backlog.unpublished[broker], "job")
        message = f"{broker_in_words(broker)} has {jobs} to be queued, and {_NO_PUMP} for it"
        fix = "start a worker of that app; if it knows the broker by another address, give both one broker_name"
        yield Finding("queues", "fault", message, fix)
