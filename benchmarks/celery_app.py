"""The Celery tasks that the benchmarks run. Their peers are in ``stock_app``, under the same names."""

import os
import time

from celery import Celery

from later_celery import call, waiting_room
from later_plugins import Batch, BatchResults, Workflow, defer

from .deliveries import count_deliveries, send_with_bystander
from .notes import note, wait_for_notes

URL, RATE = os.environ["BENCH_URL"], int(os.environ.get("BENCH_RATE", "50"))
app = Celery("bench", broker=URL, backend=URL)
app.conf.task_ignore_result = True
count_deliveries()


@app.task
@waiting_room(times=RATE, period=1)
def limited(number):
    note("start", number)


@app.task
def plain(number, kind="start"):
    note(kind, number)


@app.task
@waiting_room(times=100_000, period=1)
def open_gate(number, kind="start"):
    note(kind, number)


@app.task
def nap(seconds):
    note("nap", 0)
    time.sleep(seconds)


@app.task
def member(number):
    return number


@app.task
def step(number):
    note("step", number)
    return number


def send_backlog(count):
    return send_with_bystander(limited, plain, count)


def send_deferred(count):
    for number in range(count):
        defer(call(plain, number))


def send_members(count):
    with Batch() as batch:
        for number in range(count):
            batch.add(call(plain, number))


def limited_by_delay(count):
    for number in range(count):
        open_gate.delay(number)
    wait_for_notes("start", count)


def limited_in_a_batch(count):
    with Batch() as batch:
        batch.extend(call(open_gate, number) for number in range(count))
    BatchResults(batch.id).wait(600)


def members(count):
    with Batch() as batch:
        batch.extend(call(member, number) for number in range(count))
    BatchResults(batch.id).wait(600)
    assert len(BatchResults(batch.id).results()) == count
    return batch.id


def steps(count):
    workflow = Workflow("in a row")
    for number in range(count):
        workflow.step(number, call(step, number), after=number - 1 if number else None)
    assert workflow.start().wait(600).state == "succeeded"
