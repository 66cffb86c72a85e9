"""Tasks that use what is Celery's own."""

import os
import time

import billiard
from celery import Task, chain, group, shared_task
from celery.exceptions import Ignore, Reject
from kombu import Exchange, Queue

from later_celery import TaskMixin, WaitingRoom
from tests.workers.app import *  # noqa: F403
from tests.workers.app import app, echo, fail, hold, limited, note, times_seen

if os.environ.get("RIG_SPAWN"):
    billiard.set_start_method("spawn", force=True)
os.environ["C_FORCE_ROOT"] = "1"  # CI runs as root, where Celery wants this before it accepts pickle
app.conf.accept_content = ["json", "pickle", "msgpack"]
app.conf.task_queues = [Queue("default"), Queue("topical", Exchange("topics", "topic"), "news.#")]


def once_a_second(name):
    return WaitingRoom(name, times=1, period=1)


@once_a_second("outer")
@app.task
def outer(value):
    note("outer", value)


@shared_task
@once_a_second("shared_inner")
def shared_inner(value):
    note("shared_inner", value)


@once_a_second("shared_outer")
@shared_task
def shared_outer(value):
    note("shared_outer", value)


class Mixed(TaskMixin, Task):
    waiting_rooms = (once_a_second("mixed"),)


@app.task(base=Mixed, bind=True)
def mixed(self, value):
    note("mixed", value)
    return self.batch and self.batch.id


bound_room = WaitingRoom("bound", times=1, period=1, key="tenant")


@app.task(bind=True, acks_late=True)
@bound_room
def bound(self, value, tenant="only"):
    note("bound", value)
    return [self.request.delivery_info["routing_key"], self.request.get("custom"), self.request.retries]


@app.task(autoretry_for=(OSError,), max_retries=2, default_retry_delay=0.1)
@once_a_second("auto")
def auto(value):
    note("auto", value)
    if times_seen("auto", value) < 3:
        raise OSError
    return value


@app.task
def total(numbers):
    return sum(numbers)


@app.task(soft_time_limit=0.3)
def soft():
    time.sleep(60)


@app.task(time_limit=0.5)
def hard():
    time.sleep(60)


@app.task(acks_late=True)
def rejected(requeue):
    note("rejected", requeue)
    if times_seen("rejected", requeue) == 1:
        raise Reject("no", requeue=requeue)
    return "second time"


@app.task(acks_late=True, reject_on_worker_lost=True)
def dies_once():
    note("dies_once")
    if times_seen("dies_once", None) == 1:
        os._exit(1)
    return "second time"


@app.task
def ignored():
    raise Ignore


@app.task(bind=True)
def replaced(self, by):
    replacements = {
        "task": limited.s("replacement"),
        "chain": chain(echo.s(1), echo.s()),
        "group": group(echo.s(1), echo.s(2)),
        "broken chain": chain(fail.s("midway"), echo.s()),
    }
    return self.replace(replacements[by])


@app.task(acks_late=True)
def busy_late(name):
    note("busy_late", name)
    hold(name)
    return name


@app.task
def traffic(options):
    """Keeps its queue from ever being empty."""
    traffic.apply_async([options], **options)
    time.sleep(0.05)


@app.task
@WaitingRoom("three", concurrency=3)
def three_at_once(name):
    note("three_at_once", pid=os.getpid())
    hold(name)


@app.task(bind=True)
def retries_elsewhere(self):
    raise self.retry(queue="elsewhere", countdown=0)
