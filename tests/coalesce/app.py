"""Tasks with ``@coalesce``, for real workers of every host."""

import os
import signal

from tests.workers import app as shared
from tests.workers.app import hold, later, note, task, times_seen

app = getattr(shared, "app", None)


@task
@later.waiting_room(times=100, period=1, cost=lambda items: len(items))
@later.coalesce(size=4, wait="2s", key=lambda item: item["shop"])
def update(items):
    note("update", [item["n"] for item in items])
    return [ValueError("bad sku") if item.get("bad") else item["n"] * 2 for item in items]


@task
@later.coalesce(size=3, wait="1h")
def throttled(items):
    note("throttled", items)
    if times_seen("throttled", items) == 1:
        raise later.RetryAfter(0.2)
    return items


@task
@later.coalesce(size=3, wait="1h")
def fatal(items):
    note("fatal", items)
    if times_seen("fatal", items) == 1:
        os.kill(os.getpid(), signal.SIGKILL)
    return items


@task
@later.coalesce(size=3, wait="1h")
def flaky(items):
    note("flaky", items)
    if len(items) < 3 or times_seen("flaky", items) == 1:
        raise ConnectionError


@task
@later.coalesce(size=3, wait="1h")
def slow(items):
    note("slow", items)
    hold("go")
    return items


@task
@later.coalesce(size=4, wait="1s")
def timed(items):
    note("timed", items)


@task(acks_late=True)
@later.coalesce(size=3, wait="1h")
def stuck(items):
    note("stuck", items)
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGALRM])
    hold("never")
