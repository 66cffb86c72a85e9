"""A chord's tasks, for stock workers: importing ``later_celery`` would add its hooks to the peer's time."""

import os

from celery import Celery

from .notes import note

URL = os.environ["BENCH_URL"]
app = Celery("chord", broker=URL, backend=URL, set_as_current=False)


@app.task
def member(number):
    return number


@app.task
def gather(results):
    note("gathered", len(results))
    return len(results)
