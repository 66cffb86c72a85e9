"""Tasks for stock workers: importing ``later_celery`` would add its hooks to the peer's time."""

import os

import limits
from celery import Celery, chain, chord

from .notes import note, wait_for_notes

URL = os.environ["BENCH_URL"]
app = Celery("stock", broker=URL, backend=URL, set_as_current=False)
_limiter = limits.strategies.MovingWindowRateLimiter(limits.storage.storage_from_string(URL))
_WIDE_OPEN = limits.RateLimitItemPerSecond(100_000)


@app.task(ignore_result=True)
def plain(number):
    note("start", number)


@app.task(bind=True, ignore_result=True)
def open_gate(self, number):
    if not _limiter.hit(_WIDE_OPEN, "api"):
        raise self.retry(countdown=1)
    note("start", number)


@app.task
def member(number):
    return number


@app.task
def gather(results):
    note("gathered", len(results))
    return len(results)


def send_plain(count):
    for number in range(count):
        plain.delay(number)


def limited_by_delay(count):
    for number in range(count):
        open_gate.delay(number)
    wait_for_notes("start", count)


def members(count):
    chord([member.s(number) for number in range(count)], gather.s(), app=app).delay()
    wait_for_notes("gathered", 1)


def steps(count):
    assert chain(*(member.si(number) for number in range(count)), app=app).delay().get() == count - 1
