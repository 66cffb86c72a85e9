"""One application for every host. The environment says which host, broker and store it uses."""

import json
import os
import signal
import time
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from later_plugins.web import after_response
from tests.support.values import TAGGED

HOST, FOLDER = os.environ["RIG_HOST"], Path(os.environ["RIG_FOLDER"])
OPTIONS = json.loads(os.environ["RIG_OPTIONS"])

if HOST == "celery":
    from celery import Celery, current_task, signals

    import later_celery as later

    app = Celery("rig", broker=os.environ["RIG_BROKER"], backend=os.environ.get("RIG_BACKEND"), set_as_current=False)
    app.conf.update({"task_default_queue": "default", "worker_lost_wait": 0.1, **OPTIONS})
    later.configure(app=app)
    task = app.task

    def job_id():
        return current_task.request.id

    @signals.task_failure.connect(weak=False, dispatch_uid="rig")
    def failed(task_id, **_):
        if os.environ.get("RIG_WORKER"):
            note("failure signal", task_id)

elif HOST == "rq":
    from rq import get_current_job

    import later_rq as later

    later.configure(connection=os.environ["RIG_BROKER"], **OPTIONS)

    def job_id():
        return get_current_job().id

else:
    import later_plugins as later
    from later_plugins.jobs.running import running

    def job_id():
        return running.get().id


if HOST != "celery":

    def task(function=None, **_):
        return function or task


# Beside the tasks, where a newcomer would put it, and where an RQ worker finds it late.
later.configure(store=os.environ.get("RIG_STORE"))


def note(kind, value=None, **more):
    with (FOLDER / "notes").open("a") as notes:
        notes.write(json.dumps({"kind": kind, "value": value, "time": time.time(), **more}) + "\n")


def times_seen(kind, value):
    lines = (FOLDER / "notes").read_text().split("\n")[:-1]
    return sum((found["kind"], found["value"]) == (kind, value) for found in map(json.loads, lines))


def hold(name):
    """Stays busy until the test makes a file of that name."""
    while not (FOLDER / str(name)).exists():
        time.sleep(0.02)


@task
def echo(value=None):
    note("echo", value, id=job_id())
    return value


@task
@later.waiting_room(times=5, period=1)
def limited(value):
    note("limited", value, id=job_id())
    return value


hourly_room = later.WaitingRoom("hourly", times=1, period="1h", key="key")


@task
@hourly_room
def hourly(key, value=None):
    note("hourly", value, id=job_id(), key=key)
    return value


@task(autoretry_for=(Exception,), max_retries=0)
@later.WaitingRoom("throttled", times=100, period=1, key="value")
def throttled(value):
    note("throttled", value)
    if times_seen("throttled", value) == 1:
        raise later.RetryAfter(1)
    return value


@task
@later.WaitingRoom("flaky", times=1, period=1, key="value")
def flaky(value, failures):
    note("flaky", value)
    if times_seen("flaky", value) <= failures:
        raise OSError("not yet")
    return value


@task
@later.WaitingRoom("costly", times=10, period="1h", cost="cost")
def costly(cost):
    return cost


@task
@later.WaitingRoom("alone", concurrency=1)
def alone(name):
    note("alone", name)
    hold(name)


@task
def busy(name):
    note("busy", name, id=job_id())
    hold(name)
    return name


@task
def responds(name):
    after_response(lambda: (time.sleep(0.2), note("responded", name)))


@task
def fail(message):
    raise ValueError(message)


@dataclass
class Invoice:
    lines: dict


@task
def invoice():
    return Invoice({7: TAGGED})


@task
def not_json():
    note("not_json")
    return {"rows": [date.min, object]}


@task
def brisk(value=None, seconds=0):
    time.sleep(seconds)
    note("brisk", value)


@task
@later.waiting_room(times=10**6, period=1)
def brisk_in_a_room(value=None, seconds=0):
    time.sleep(seconds)
    note("brisk", value)


@task
def die():
    os.kill(os.getpid(), signal.SIGKILL)


@task
def grow(name):
    later.current_batch().add(later.call(echo, "added"), key="added")
    with later.Batch(id=name) as child:
        child.add(later.call(limited, "in the child"), key="leaf")
    if HOST == "celery":
        echo.delay("not a member")


@task
def callback(bid, name):
    results = later.BatchResults(bid)
    note(name, bid, results=results.results(), errors={key: error.type for key, error in results.errors().items()})
