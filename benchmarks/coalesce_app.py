"""A task with ``@coalesce``, which notes each of its calls."""

import os

from celery import Celery

from later_celery import coalesce, waiting_room

from .notes import note

URL = os.environ["BENCH_URL"]
app = Celery("coalesce", broker=URL, backend=URL)
app.conf.task_ignore_result = True


@app.task
@waiting_room(times=10**9, period=1)
@coalesce(size=100, wait="1h", key=lambda item: item % 2)
def update(items):
    note("call", len(items))
