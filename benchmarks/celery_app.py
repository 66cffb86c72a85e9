"""The Celery tasks that the benchmarks run, ours beside the peers'."""

import os
import time

import limits
from celery import Celery
from kombu.transport.redis import Channel

from later_celery import call, waiting_room
from later_plugins import Batch, BatchResults, Workflow, defer

from .notes import note, wait_for_notes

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
@waiting_room(times=100_000, period=1)
def open_gate(number, kind="start"):
    note(kind, number)


@app.task
def nap(seconds):
    note("nap", 0)
    time.sleep(seconds)


@app.task
def member(number):
    return number


def send_deferred(count):
    for number in range(count):
        defer(call(plain, number))


def send_members(count):
    with Batch() as batch:
        for number in range(count):
            batch.add(call(plain, number))


def limited_by_delay(count):
    for number in range(count):
        open_gate.delay(number)
    wait_for_notes("start", count)


def limited_in_a_batch(count):
    with Batch() as batch:
        batch.extend(call(open_gate, number) for number in range(count))
    BatchResults(batch.id).wait(600)


def members(count):
    with Batch() as batch:
        batch.extend(call(member, number) for number in range(count))
    BatchResults(batch.id).wait(600)
    assert len(BatchResults(batch.id).results()) == count


def steps(count):
    workflow = Workflow("in a row")
    for number in range(count):
        workflow.step(number, call(member, number), after=number - 1 if number else None)
    assert workflow.start().wait(600).state == "succeeded"
