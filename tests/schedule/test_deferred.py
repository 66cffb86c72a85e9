import asyncio
import threading
import warnings
from datetime import datetime, timedelta, timezone

import pytest

from later_plugins import ConfigurationError, JobFailed, JobHandle, NoWorkerWarning, configure, defer, waiting_room
from later_plugins.core.times import to_datetime
from tests.support.marks import on_real_stores


@on_real_stores
def test_a_job_stays_in_the_store_until_it_is_due(sim):
    task = sim.task()
    defer(sim.call(task, "delay"), delay="10m")
    defer(sim.call(task, "at"), at=to_datetime(sim.began) + timedelta(minutes=5))
    defer(sim.call(task, "now"))
    defer(sim.call(task, "past"), at="2020-01-01", timezone="UTC")
    assert len(sim.queue) == 2
    sim.advance("10m")
    assert list(zip(sim.ran(), sim.times(), strict=True)) == [("now", 0), ("past", 0), ("at", 300), ("delay", 600)]


def test_a_wall_clock_time_takes_its_zone_from_the_call_or_the_settings(sim):
    call = sim.call(sim.task(), 0)
    with pytest.raises(ConfigurationError, match="timezone"):
        defer(call, at="2027-03-01 09:00")
    configure(timezone="Asia/Tokyo")
    jobs = [defer(call, at="2027-03-01 09:00", timezone=zone) for zone in (None, "Europe/Paris")]
    sim.clock.now = int(datetime(2027, 3, 1, 7, 59, tzinfo=timezone.utc).timestamp()) * 1000
    sim.drain()
    assert [job.status() for job in jobs] == ["succeeded", "scheduled"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"delay": 1, "at": "2030-01-01"}, "not both"),
        ({"delay": "-5m"}, "negative"),
        ({"delay": "2d", "deadline": "2027-01-16T00:00Z"}, "could never run"),
        ({"on_conflict": "skip"}, "replace"),
        ({"at": "2030-01-02T00:00Z", "deadline": "2030-01-01T00:00Z"}, "could never run"),
    ],
)
def test_bad_options_are_refused(sim, options, cause):
    with pytest.raises(ConfigurationError, match=cause):
        defer(sim.call(sim.task()), **options)


def test_a_key_debounces_by_replacing_a_job_that_has_not_started(sim):
    task, jobs = sim.task(), []
    for number in range(3):
        jobs.append(defer(sim.call(task, number), delay=10, key=7))
        sim.advance(6)
    assert JobHandle.find(key="7") == jobs[-1]
    sim.advance(4)
    assert (sim.ran(), sim.times(), jobs[0].status()) == ([2], [22], "cancelled")


def test_replacing_leaves_a_running_job_alone(sim):
    task = sim.task()
    first = defer(sim.call(task, 0), key="k")
    sim.started()
    defer(sim.call(task, 1), key="k")
    sim.drain()
    assert (first.status(), sim.ran()) == ("running", [0, 1])


def test_keep_makes_a_key_idempotent_while_the_record_lasts(sim):
    def send(number):
        job = defer(sim.call(task, number), key="k", on_conflict="keep")
        sim.drain()
        return job

    task = sim.task()
    assert send(0) == send(1)
    sim.clock.advance(86_400_000)
    sim.pump.beat()
    send(2)
    assert sim.ran() == [0, 2]


def test_cancel_says_whether_it_was_in_time(sim):
    task = sim.task(waiting_room(times=1, period=60))
    running, parked, scheduled = (defer(sim.call(task, delay), delay=delay) for delay in (0, 0, 5))
    sim.started()
    assert [job.status() for job in (running, parked, scheduled)] == ["running", "waiting", "scheduled"]
    assert [job.cancel() for job in (running, parked, scheduled)] == [False, True, True]
    sim.advance(120)
    assert len(sim.ran()) == 1
    with pytest.raises(JobFailed, match="Cancelled"):
        parked.result(0)


def test_a_deadline_counts_from_the_due_time_and_covers_the_waiting_room(sim):
    task = sim.task(waiting_room(times=1, period=60))
    first, late, patient = (defer(sim.call(task, d), delay=10, deadline=d) for d in (5, 59, 61))
    sim.advance(70)
    assert [job.status() for job in (first, late, patient)] == ["succeeded", "expired", "succeeded"]
    assert late.history()[-1].time == to_datetime(sim.began + 69_000)


def test_a_deadline_that_passes_in_the_broker_stops_the_job(sim):
    job = defer(sim.call(sim.task(), 0), deadline=5)
    [held] = sim.taken()
    sim.clock.advance(5000)
    assert (held.start(), job.status()) == (False, "expired")


def test_result_waits_for_the_job_or_runs_out(sim):
    job = defer(sim.call(sim.task(), 42))
    with pytest.raises(TimeoutError):
        job.result(timeout=0.01)

    async def wait():
        threading.Timer(0.05, sim.drain).start()
        return await job

    assert asyncio.run(wait()) == 42


def test_defer_warns_once_when_no_worker_is_alive(sim):
    call = sim.call(sim.task(), 0)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        defer(call)
        assert caught == []
        sim.pump.stop()
        defer(call), defer(call)
    assert [warning.category for warning in caught] == [NoWorkerWarning]
