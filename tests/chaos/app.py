"""The mixed load's jobs. Each body notes when it ran, in a file that no fault touches."""

import os
import time
from contextlib import ExitStack

from time_machine import escape_hatch

from tests.chaos import guards
from tests.workers.app import HOST, hold, job_id, later, note, task

if HOST == "celery":
    from tests.workers.app import app  # noqa: F401

TIMES, TIMES_A_TENANT, PERIOD, CONCURRENCY = 10, 4, 1, 2
# So slow that a loaded machine's delay in reaching a job is a small part of the period.
PACED_TIMES, PACED_PERIOD = 3, 5

if os.environ.get("CHAOS_WITHOUT"):
    WEAKENED = ExitStack()
    WEAKENED.enter_context(guards.removed(os.environ["CHAOS_WITHOUT"]))

everyone = later.WaitingRoom("everyone", times=TIMES, period=PERIOD)
tenants = later.WaitingRoom("tenants", times=TIMES_A_TENANT, period=PERIOD, key="tenant")
slots = later.WaitingRoom("slots", concurrency=CONCURRENCY)
orders = later.Stream("orders", retention="1h")


def true_time():
    """The machine's, in milliseconds."""
    return (escape_hatch.time if escape_hatch.is_travelling() else time).time() * 1000


def work(name, seconds=0.0, **more):
    own = {"id": job_id(), "pid": os.getpid(), "worker": os.environ["CHAOS_WORKER"]}
    note("began", name, at=true_time(), **own, **more)
    time.sleep(seconds)
    note("ended", name, at=true_time(), **own)


@task
@everyone
@tenants
def metered(tenant):
    work("metered", tenant=tenant)


@task(acks_late=True, reject_on_worker_lost=True)
@slots
def slow():
    work("slow", 0.2)


@task
def plain():
    work("plain")


@task
@later.WaitingRoom("paced", times=PACED_TIMES, period=PACED_PERIOD)
def paced():
    work("paced")


@task
def chore():
    work("chore", 0.03)


@task
def endless():
    work("endless")
    hold("never")


@task
def failing():
    work("failing")
    raise ValueError("meant to fail")


@task
def victim():
    work("victim", 2)


@task
def callback(bid):
    work("callback", done=later.BatchResults(bid).status().done)


@task
def subscriber(event):
    work("subscriber")


orders.subscribe(later.call(subscriber), group="jobs")

STEPS = {"first": (), "left": ("first",), "right": ("first",), "last": ("left", "right")}
diamond = later.Workflow("diamond")
for step, parents in STEPS.items():
    diamond.step(step, later.call(metered, "flow") if step == "left" else later.call(plain), after=parents)
