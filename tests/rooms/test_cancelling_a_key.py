"""``room.cancel(key=)``, for jobs that were sent in every way and are anywhere on their way."""

from datetime import timedelta

import pytest
import time_machine
from celery import Celery

import later_celery
import later_plugins
import later_rq
from later_plugins import Batch, BatchResults, ConfigurationError, WaitingRoom, defer
from tests.support.servers import free_port

app = Celery("leaving", broker=f"redis://127.0.0.1:{free_port()}/0", set_as_current=False)
by_name = WaitingRoom("leaving", times=1, period="1m", key="tenant")
by_function = WaitingRoom("leaving-function", times=1, period="1m", key=lambda tenant, **_: tenant)
ran = []


@by_name
def named(tenant, number):
    ran.append((tenant, number))


@by_function
def worked_out(tenant, number):
    ran.append((tenant, number))


TASKS = {body: app.task(body) for body in (named, worked_out)}


def in_a_batch(call):
    with Batch() as batch:
        batch.add(call)
    return batch


@pytest.fixture(params=["delay", "countdown", "enqueue", "enqueue_in", "defer", "batch", "plain"])
def send(request, later):
    ran.clear()
    return {
        "delay": lambda body, *args: TASKS[body].delay(*args),
        "countdown": lambda body, *args: TASKS[body].apply_async(args, countdown=600),
        "enqueue": lambda body, *args: later.rq_queue.enqueue(body, *args),
        "enqueue_in": lambda body, *args: later.rq_queue.enqueue_in(timedelta(minutes=10), body, *args),
        "defer": lambda body, *args: defer(later_rq.call(body, *args), delay="10m"),
        "batch": lambda body, *args: in_a_batch(later_celery.call(TASKS[body], *args)),
        "plain": lambda body, *args: defer(later_plugins.call(body, *args)),
    }[request.param]


@pytest.mark.parametrize(("room", "body"), [(by_name, named), (by_function, worked_out)], ids=["name", "function"])
@pytest.mark.parametrize("received", [False, True])
def test_what_was_sent_before_never_runs_and_nothing_else_is_touched(later, send, room, body, received):
    room.pause()
    for number in range(3):
        send(body, "gone", number)
    send(body, "stays", 0)
    if received:
        later.drain()
    room.cancel(key="gone")
    send(body, "gone", "afterwards")
    room.resume()
    later.advance("1h")
    assert sorted(ran) == [("gone", "afterwards"), ("stays", 0)]
    assert room.status().waiting == 0


def test_before_and_after_are_told_apart_under_frozen_time(later, send):
    with time_machine.travel(later.now, tick=False):
        send(named, "gone", "before")
        by_name.cancel(key="gone")
        send(named, "gone", "afterwards")
        later.advance("1h")
    assert ran == [("gone", "afterwards")]


def test_it_counts_the_stored_jobs_and_their_batch_ends(later):
    ran.clear()
    with Batch() as batch:
        batch.extend(later_celery.call(TASKS[named], tenant, 0) for tenant in [7, 7, 7, 8])
    defer(later_celery.call(TASKS[named], 7, 1), delay="1d")
    later.drain()
    assert (by_name.cancel(key=7), by_name.cancel(key=7), by_name.cancel(key="nobody")) == (3, 0, 0)
    assert BatchResults(batch.id).status().cancelled == 2
    assert ran == [(7, 0), (8, 0)]


def test_with_no_key_it_cancels_those_of_every_key(later):
    ran.clear()
    for tenant in "ab":
        TASKS[named].delay(tenant, 0)
    by_name.cancel()
    TASKS[named].delay("a", 1)
    later.advance("1h")
    assert ran == [("a", 1)]


def test_a_room_with_no_keys_refuses_one(later):
    with pytest.raises(ConfigurationError, match="has no keys"):
        WaitingRoom("leaving-plain", concurrency=1).cancel(key=7)
