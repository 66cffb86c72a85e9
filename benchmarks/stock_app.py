"""Tasks for stock workers: importing ``later_celery`` would add its hooks to the peer's time."""

import os
import time

import limits
from celery import Celery, chain, chord

from .deliveries import count_deliveries, send_with_bystander
from .notes import note, wait_for_notes

URL, RATE = os.environ["BENCH_URL"], int(os.environ.get("BENCH_RATE", "50"))
app = Celery("stock", broker=URL, backend=URL, set_as_current=False)
_limiter = limits.strategies.MovingWindowRateLimiter(limits.storage.storage_from_string(URL))
_LIMIT, _WIDE_OPEN = limits.RateLimitItemPerSecond(RATE), limits.RateLimitItemPerSecond(100_000)
count_deliveries()


@app.task(bind=True, ignore_result=True, max_retries=None)
def limited(self, number):
    if not _limiter.hit(_LIMIT, "api"):
        raise self.retry(countdown=max(_limiter.get_window_stats(_LIMIT, "api").reset_time - time.time(), 0.001))
    note("start", number)


@app.task(ignore_result=True)
def plain(number, kind="start"):
    note(kind, number)


@app.task(ignore_result=True)
def nap(seconds):
    note("nap", 0)
    time.sleep(seconds)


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


@app.task
def step(number):
    note("step", number)
    return number


def send_backlog(count):
    return send_with_bystander(limited, plain, count)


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
    chain(*(step.si(number) for number in range(count)), app=app).delay()
    wait_for_notes("step", count)
