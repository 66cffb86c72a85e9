"""Tasks for stock workers: importing ``later_celery`` would add its hooks to the peer's time."""

import os

from celery import Celery

from .notes import note

URL = os.environ["BENCH_URL"]
app = Celery("stock", broker=URL, backend=URL, set_as_current=False)


@app.task(ignore_result=True)
def plain(number):
    note("start", number)


@app.task
def member(number):
    return number


@app.task
def gather(results):
    note("gathered", len(results))
    return len(results)
