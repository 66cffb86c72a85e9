"""The ``later`` fixture, with applications whose brokers are ports where nothing listens."""

from contextlib import nullcontext
from datetime import timedelta
from unittest import mock

import pytest
import redis
import rq
from celery import Celery, chain, chord, shared_task
from rq.decorators import job

import later_celery
import later_rq
from later_plugins import Batch, BatchResults, ConfigurationError, WaitingRoom, defer, waiting_room
from later_plugins.testing import be_complete, be_only_performed, have_run, have_waiting
from tests.support.servers import free_port

NOWHERE = f"redis://127.0.0.1:{free_port()}/0"
app = Celery("shop", broker=NOWHERE, backend=NOWHERE, set_as_current=False)
room = WaitingRoom("fixture", times=1, period="10d")


@app.task
@waiting_room(times=10, period=30)
def fetch(number):
    return number * 2


@room
@shared_task
def rare(number):
    return number


@app.task(bind=True, max_retries=2)
def stubborn(self):
    raise self.retry(countdown=60, exc=OSError("down"))


@app.task
def total(numbers):
    return sum(numbers)


@waiting_room(times=10, period=30)
def fetch_on_rq(number):
    return number * 2


@job("mail", connection=redis.Redis.from_url(NOWHERE), retry=rq.Retry(2, interval=60))
def bounce():
    raise OSError("down")


@pytest.fixture(params=["celery", "rq"])
def host(request, later):
    """The limited task, the host's own way to send it, and ``call``."""
    if request.param == "celery":
        return fetch, fetch.delay, later_celery.call
    return fetch_on_rq, lambda number: later.rq_queue.enqueue(fetch_on_rq, number), later_rq.call


@pytest.mark.parametrize("again", range(2))
def test_a_limit_holds_on_the_virtual_clock_and_no_test_sees_another(later, host, again):
    task, send, _ = host
    assert task == be_only_performed(times=10, period=30)
    for number in range(25):
        send(number)
    assert task != have_run()
    later.drain()
    assert task == have_run(10)
    assert task == have_waiting(15)
    later.advance("30s")
    assert task == have_run(20)
    assert task == have_run(1, args=[19])


def test_a_batch_completes_and_waiting_for_it_moves_the_clock(later, host):
    task, _, call = host
    began = later.now
    with Batch() as batch:
        batch.extend(call(task, number) for number in range(25))
    later.drain()
    assert batch != be_complete()
    with pytest.raises(TimeoutError):
        BatchResults(batch.id).wait(timeout=45)
    BatchResults(batch.id).wait()
    assert batch == be_complete(succeeded=25, failed=0)
    assert (list(BatchResults(batch.id).results().values()), later.now - began) == (
        list(range(0, 50, 2)),
        timedelta(minutes=1),
    )


def test_thirty_days_pass_in_a_few_steps(later, host, monkeypatch):
    task, _, call = host
    handle, steps, step = defer(call(task, 1), delay="30d"), [], later.store.step
    monkeypatch.setattr(later.store, "step", lambda *args, **kwargs: steps.append(1) or step(*args, **kwargs))
    later.advance("30d")
    assert len(steps) < 100
    assert handle.result(0) == 2


def test_celerys_own_countdowns_retries_and_canvas_follow_the_clock(later):
    failing, waiting = stubborn.delay(), fetch.apply_async([1], countdown=90)
    summed = chord([chain(fetch.s(number), fetch.s()) for number in range(12)], total.s()).delay()
    later.advance("89s")
    assert stubborn == have_run(2)
    assert (waiting.ready(), summed.get(0)) == (False, 264)
    later.advance("31s")
    assert (failing.state, waiting.get(0)) == ("FAILURE", 2)


def test_celerys_revoke_and_expires_reach_a_parked_job(later):
    later_celery.configure(app=app)
    task = app.tasks[rare.name]
    _, revoked, expired, last = (task.apply_async([n], expires=60 if n == 2 else None) for n in range(4))
    later.drain()
    assert room == have_waiting(3)
    revoked.revoke()
    later.advance("10d")
    assert [revoked.state, expired.state, last.get(0)] == ["REVOKED", "REVOKED", 3]


def test_rqs_own_queues_and_retries_run_on_the_fake(later):
    bounce.delay()
    later.advance("119s")
    assert bounce == have_run(2)
    later.advance("1s")
    assert bounce == have_run(3)


def test_a_queue_defers_and_batches(later):
    handle = later.rq_queue.defer(fetch_on_rq, 4, delay="1h")
    with later.rq_queue.batch() as batch:
        batch.add(later_rq.call(fetch_on_rq, 1), key="one")
    later.advance("1h")
    assert (handle.result(0), BatchResults(batch.id).results()) == (8, {"one": 2})


def test_enter_moves_the_clock(later):
    began = later.now
    for _ in range(3):
        with room.enter():
            pass
    assert later.now - began == timedelta(days=20)


def test_configuring_a_store_in_the_test_does_not_reach_it(later):
    later_celery.configure(store=NOWHERE)
    assert defer(fetch.s(1)).result() == 2


def test_a_matcher_without_the_fixture_says_so():
    assert fetch != be_only_performed(times=10, period=31)
    with pytest.raises(ConfigurationError, match="needs the `later` fixture"):
        assert fetch == have_run(1)


@pytest.mark.parametrize("mocked", [True, False])
def test_a_mocked_task_keeps_its_room_and_the_mock_reaches_no_other_test(later, mocked):
    with mock.patch.object(fetch, "run", return_value="mock") if mocked else nullcontext():
        first, *_ = (fetch.delay(1) for _ in range(11))
        later.drain()
    assert (first.get(0), fetch) == ("mock" if mocked else 2, have_waiting(1))


def press_ctrl_c():
    raise KeyboardInterrupt


def test_ctrl_c_in_an_rq_job_ends_the_test(later):
    later.rq_queue.enqueue(press_ctrl_c)
    with pytest.raises(KeyboardInterrupt):
        later.drain()
