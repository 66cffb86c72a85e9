"""A Celery app that first imports the library inside a job, or first makes a limited task as its worker starts."""

import functools
import os

from celery import Celery, signals

app = Celery("late", broker=os.environ["RIG_BROKER"], backend=os.environ["RIG_BACKEND"], set_as_current=False)
app.conf.task_default_queue = "default"


@functools.cache
def client():
    from later_celery import waiting_room

    return waiting_room("imported late", times=5, period="1h")(lambda: None)


@app.task(name="imports")
def imports():
    client()()


if os.environ.get("IMPORTS_AT_ONCE"):
    from later_celery import waiting_room

    @signals.celeryd_after_setup.connect
    def add_task(**_):
        @waiting_room(times=1, period="1h")
        @app.task(name="added")
        def added():
            pass
