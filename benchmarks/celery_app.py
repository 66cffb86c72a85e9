"""The Celery tasks that the benchmarks run, ours beside the peers'."""

import os
import time

import limits
from celery import Celery
from kombu.transport.redis import Channel

from later_celery import waiting_room

from .notes import note

URL, RATE = os.environ["BENCH_URL"], int(os.environ.get("BENCH_RATE", "50"))
app = Celery("bench", broker=URL, backend=URL)
app.conf.task_ignore_result = True
_limiter = limits.strategies.MovingWindowRateLimiter(limits.storage.storage_from_string(URL))
_limit = limits.RateLimitItemPerSecond(RATE)


def _counted_put(channel, queue, message, put=Channel._put, **options):
    """Counts in the transport, which no way of publishing can go round."""
    if message["headers"].get("task") in (parked.name, retried.name):
        note("delivery", 0)
    return put(channel, queue, message, **options)


Channel._put = _counted_put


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
def open_gate(number, kind="start"):
    note(kind, number)


@app.task
def nap(seconds):
    note("nap", 0)
    time.sleep(seconds)


@app.task
def member(number):
    return number
