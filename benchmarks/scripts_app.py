"""The Celery tasks of ``bench_scripts``, whose limits are never reached."""

import os

import limits
from celery import Celery

from later_celery import WaitingRoom

from .notes import note

URL = os.environ["BENCH_URL"]
app = Celery("bench", broker=URL)
room = WaitingRoom("api", times=10**6, period=1)
limiter = limits.strategies.MovingWindowRateLimiter(limits.storage.storage_from_string(URL))
limit = limits.RateLimitItemPerSecond(10**6)


@app.task
@room
def ours(number):
    note("start", number)


@app.task
def theirs(number):
    limiter.hit(limit, "api")
    note("start", number)
