"""The Celery tasks that the benchmarks run, ours beside the peers'."""

import os
import time

import limits
from celery import Celery, signals

from later_celery import waiting_room

from .notes import note

URL, RATE = os.environ["BENCH_URL"], int(os.environ.get("BENCH_RATE", "50"))
app = Celery("bench", broker=URL, backend=URL)
app.conf.task_ignore_result = True
_limiter = limits.strategies.MovingWindowRateLimiter(limits.storage.storage_from_string(URL))
_limit = limits.RateLimitItemPerSecond(RATE)


@signals.worker_ready.connect
def count_deliveries(sender, **_):
    for name in (parked.name, retried.name):

        def counted(message, *rest, strategy=sender.strategies[name]):
            note("delivery", 0)
            return strategy(message, *rest)

        sender.strategies[name] = counted


@app.task
@waiting_room(times=RATE, period=1)
def parked(number):
    note("start", number)


@app.task(bind=True, max_retries=None)
def retried(self, number):
    if not _limiter.hit(_limit, "api"):
        raise self.retry(countdown=max(_limiter.get_window_stats(_limit, "api").reset_time - time.time(), 0.001))
    note("start", number)


@app.task
def plain(number, kind="start"):
    note(kind, number)


@app.task
@waiting_room(times=10**9, period=1)
def open_gate(number):
    note("start", number)


@app.task
def member(number):
    return number
