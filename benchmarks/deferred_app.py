"""One job, which notes how late it began, for each worker of ``bench_deferred``."""

import os
import time

from celery import Celery
from huey import RedisHuey

import later_celery  # noqa: F401 (gives the Celery worker its pump)

URL = os.environ["BENCH_URL"]


def note(path, due):
    late = time.time() - due
    with open(path, "a") as file:
        file.write(f"{late}\n")


app = Celery("bench", broker=URL)
on_celery = app.task(note, name="note")
huey = RedisHuey("bench", url=URL, results=False)
on_huey = huey.task(name="note")(note)
