"""The fixture inside an async test, and under a frozen clock."""

import asyncio
import logging
import select
import socket
import threading
import time
from datetime import datetime, timedelta, timezone
from types import SimpleNamespace

import freezegun
import pytest
import time_machine
from celery import Celery
from celery.exceptions import Reject
from celery.exceptions import TimeoutError as ResultTimeout

import later_celery
import later_plugins
import later_rq
from later_plugins import Schedule, WaitingRoom, defer
from later_plugins.testing import have_run

app = Celery("surroundings", broker="memory://", backend="cache+memory://", set_as_current=False)
HOUR, DAY = timedelta(hours=1), timedelta(days=1)


def now():
    return datetime.now(timezone.utc)


async def thread_name():
    await asyncio.sleep(0)
    return threading.current_thread().name


def bridge():
    return asyncio.run(thread_name())


def borrow_loop():
    return asyncio.get_event_loop().run_until_complete(thread_name())


async def await_another():
    return await defer(later_plugins.call(thread_name), delay="1h")


def give_up():
    pytest.fail("from the job")


tasks = {function: app.task(function) for function in (now, bridge, borrow_loop)}


@pytest.fixture(params=["celery", "rq", "local"])
def call(request, later):
    if request.param == "celery":
        return lambda function: later_celery.call(tasks[function])
    if request.param == "rq":
        return later_rq.call
    return later_plugins.call


@pytest.fixture(autouse=True)
def no_stray_log_line(caplog):
    yield
    records = [*caplog.get_records("setup"), *caplog.get_records("call")]
    assert [record.getMessage() for record in records if record.levelno > logging.INFO] == []


@pytest.mark.parametrize("function", [bridge, borrow_loop])
@pytest.mark.parametrize("how", ["drain", "result", "await"])
def test_a_job_runs_on_an_async_tests_thread_but_not_in_its_loop(later, call, function, how):
    async def test():
        mine = asyncio.get_running_loop(), asyncio.current_task()
        job = defer(call(function))
        if how == "drain":
            later.drain()
            assert job.status() == "succeeded"
        found = await job if how == "await" else job.result()
        await asyncio.sleep(0)
        assert (asyncio.get_running_loop(), asyncio.current_task()) == mine
        return found

    assert asyncio.run(test()) == threading.current_thread().name


@pytest.mark.parametrize("call", [later_rq.call, later_plugins.call])
def test_an_async_job_runs_in_an_async_test_and_may_await_another(later, call):
    async def test():
        job = defer(call(await_another))
        later.drain()
        return job.result(0)

    assert asyncio.run(test()) == threading.current_thread().name


def test_several_jobs_can_be_awaited_at_once(later, call):
    async def test():
        return await asyncio.gather(*(defer(call(bridge), delay=hours * HOUR) for hours in range(8)))

    began = later.now
    assert (len(asyncio.run(test())), later.now - began) == (8, 7 * HOUR)


def test_an_awaited_job_times_out_on_the_virtual_clock_and_can_fail_the_test(later):
    began, job = later.now, defer(later_plugins.call(give_up), delay="2h")
    with pytest.raises(TimeoutError):
        asyncio.run(job.result_async("1h"))
    assert later.now - began == HOUR
    with pytest.raises(pytest.fail.Exception, match="from the job"):
        asyncio.run(job.result_async())


@pytest.mark.parametrize(
    ("limit", "days"), [({"concurrency": 1}, [0, 0, 0, 0]), ({"times": 1, "period": "1d"}, [0, 1, 2, 3])]
)
def test_coroutines_take_turns_in_a_room(later, limit, days):
    room, began = WaitingRoom(f"coroutines-{len(limit)}", **limit), later.now

    async def visit():
        async with room.enter():
            entered = (later.now - began) / DAY
            await asyncio.sleep(0.02)
            return entered

    async def test():
        return await asyncio.gather(*(visit() for _ in days))

    assert sorted(asyncio.run(test())) == days


FREEZERS = {
    "freezegun": SimpleNamespace(at=lambda time, tick: freezegun.freeze_time(time, tick=tick), move="tick"),
    "time-machine": SimpleNamespace(at=lambda time, tick: time_machine.travel(time, tick=tick), move="shift"),
}


@pytest.fixture(params=FREEZERS)
def freezer(request):
    return FREEZERS[request.param]


@pytest.mark.parametrize(("year", "tick"), [(2001, False), (2060, True)])
def test_a_frozen_clock_and_the_fixtures_are_one(later, call, freezer, year, tick):
    before = later.now
    with freezer.at(datetime(year, 6, 1, 0, 0, 0, 250, timezone.utc), tick) as frozen:
        due = now() + DAY
        first, second = defer(call(now), at=due), defer(call(now), delay="3d")
        later.drain()
        assert (first.status(), later.now.year) == ("scheduled", year)
        getattr(frozen, freezer.move)(DAY + HOUR)
        later.drain()
        assert (first.status(), second.status()) == ("succeeded", "scheduled")
        assert (first.result(0) - due).days == 0
        later.advance("9d")
        assert [(time - due).days for time in (now(), later.now)] == [9, 9]
        later.travel_to("2030-01-02")
        assert now().date().isoformat() == "2030-01-02"
    assert later.now == before


def test_jobs_see_their_own_time_on_a_frozen_clock(later, call, freezer):
    start = datetime(2021, 6, 1, tzinfo=timezone.utc)
    with freezer.at(start, False):
        assert defer(call(now), delay="1h").result() == now() == start + HOUR
        Schedule.create("hourly", "1h", call(bridge))
        later.advance("3h")
        assert len([run for run in later.runs if run.task.endswith("bridge")]) == 3


def test_the_hosts_own_timers_follow_a_frozen_clock(later, freezer):
    with freezer.at(datetime(2021, 6, 1, tzinfo=timezone.utc), False):
        result = tasks[now].apply_async(eta=now() + HOUR)
        later.rq_queue.enqueue_at(now() + HOUR, now)
        later.advance("59m")
        assert now != have_run()
        with pytest.raises(ResultTimeout):
            result.get(timeout=0.01)
        later.advance("1m")
        assert now == have_run(2)
        assert result.get(0) == now()


def test_a_clock_that_ticks_at_each_reading_is_not_moved_by_ours(later, monkeypatch):
    tick, thread = freezegun.api.StepTickTimeFactory.tick, threading.get_ident()

    def tick_for_this_thread(*args):
        """Threads that other tests began read the clock too."""
        return threading.get_ident() == thread and tick(*args)

    monkeypatch.setattr(freezegun.api.StepTickTimeFactory, "tick", tick_for_this_thread)
    with freezegun.freeze_time("2021-06-01", auto_tick_seconds=60):
        assert later.now == later.now == datetime(2021, 6, 1, tzinfo=timezone.utc)


@pytest.fixture
def frozen_first():
    with freezegun.freeze_time("2021-06-01"):
        yield


def test_a_freeze_may_begin_before_the_fixture(frozen_first, later):
    assert defer(later_plugins.call(now), delay="1d").result() == datetime(2021, 6, 2, tzinfo=timezone.utc)


def test_a_rejected_job_is_not_dead_lettered_on_the_real_broker(later, caplog):
    caplog.set_level(logging.ERROR, "celery.app.trace")  # which warns of every rejection
    queues = {"celery": {"queue_arguments": {"x-dead-letter-exchange": "dead"}}}
    with socket.create_server(("127.0.0.1", 0)) as broker:
        url = f"amqp://127.0.0.1:{broker.getsockname()[1]}"
        own = Celery(broker=url, set_as_current=False, changes={"task_queues": queues})

        @own.task(acks_late=True, shared=False)
        @WaitingRoom(times=1, period=1)
        def rejects():
            raise Reject(requeue=False)

        rejects.delay()
        later.drain()
        assert rejects == have_run(1)
        assert select.select([broker], [], [], 0)[0] == []


@WaitingRoom("at the epoch", times=1, period="1m", concurrency=1)
def at_the_epoch():
    return time.time()


def test_a_clock_that_is_frozen_at_zero_is_a_clock_like_any_other(later, caplog):
    with time_machine.travel(0, tick=False):
        jobs = [defer(later_plugins.call(at_the_epoch)) for _ in range(3)]
        later.advance("3m")
        assert [job.result(0) for job in jobs] == [0, 60, 120]
    assert [record.getMessage() for record in caplog.records if record.levelname != "INFO"] == []
