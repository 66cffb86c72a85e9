"""A job's due time, read and changed wherever the job waits."""

from datetime import datetime, timedelta, timezone

import pytest

from later_plugins import ConfigurationError, JobHandle, JobNotFound, WaitingRoom, defer
from later_plugins.core.times import to_datetime
from tests.support.rig import running


def after(sim, seconds):
    return to_datetime(sim.began) + timedelta(seconds=seconds)


def test_a_scheduled_job_moves_either_way(sim):
    task = sim.task()
    sooner, later, now = (defer(sim.call(task, name), delay=10) for name in ("sooner", "later", "now"))
    assert sooner.due == after(sim, 10)
    assert sooner.reschedule(delay="2s")
    assert JobHandle(later.id).reschedule(at=after(sim, 20))
    assert now.reschedule(at=after(sim, -60))
    assert (sooner.due, later.due, now.due) == (after(sim, 2), after(sim, 20), after(sim, 0))
    sim.advance(30)
    assert (sim.ran(), sim.times()) == (["now", "sooner", "later"], [0, 2, 20])
    assert later.history()[1].detail == "rescheduled"


def test_a_time_is_read_in_its_zone(sim):
    job = defer(sim.call(sim.task()))
    assert job.due == after(sim, 0)
    job.reschedule(at="2099-03-01 09:00", timezone="Europe/Paris")
    assert job.due == datetime(2099, 3, 1, 8, tzinfo=timezone.utc)


@pytest.mark.parametrize("worker_is_away", [0, 8])
def test_the_copy_in_the_broker_runs_neither_early_nor_twice(sim, worker_is_away):
    job = defer(sim.call(sim.task(), 1))
    assert (len(sim.queue), job.reschedule(delay=5), job.status()) == (1, True, "scheduled")
    sim.advance(worker_is_away, sim.tick)
    sim.advance(120)
    assert sim.times() == [max(worker_is_away, 5)]


def test_a_parked_job_leaves_its_room_and_comes_back_to_its_place(sim):
    room = WaitingRoom("shop", times=1, period=1)
    task = sim.task(room)
    jobs = [defer(sim.call(task, number)) for number in range(5)]
    assert jobs[0].reschedule(delay=1.5)
    assert jobs[2].reschedule(delay=0)
    assert room.status().waiting == 4
    sim.advance(10)
    assert sim.ran() == [1, 2, 0, 3, 4]


def test_it_is_too_late_once_the_job_runs(sim):
    job = defer(sim.call(sim.task(), 1))
    [started] = sim.started()
    assert not job.reschedule(delay=5)
    started.finish()
    assert not job.reschedule(delay=5)
    assert (job.status(), JobHandle("unknown").reschedule(delay=5)) == ("succeeded", False)
    with pytest.raises(JobNotFound):
        JobHandle("unknown").due  # noqa: B018


def test_a_deadline_that_is_a_duration_moves_along(sim):
    job = defer(sim.call(sim.task(), 1), delay=1, deadline=5)
    job.reschedule(delay=20)
    sim.advance(24, sim.tick)
    assert job.status() == "queued"
    sim.advance(1, sim.tick)
    assert job.status() == "expired"


def test_a_deadline_that_is_a_time_stays_unless_another_is_given(sim):
    job = defer(sim.call(sim.task(), 1), delay=1, deadline=after(sim, 5))
    with pytest.raises(ConfigurationError, match="a later deadline="):
        job.reschedule(delay=5)
    assert job.due == after(sim, 1)
    assert job.reschedule(delay=9, deadline=1)
    sim.advance(20)
    assert sim.times() == [9]


@pytest.mark.parametrize("when", [{}, {"delay": 1, "at": "2099-01-01T00:00Z"}, {"delay": "soon"}])
def test_a_time_that_is_missing_or_unclear_is_refused(sim, when):
    with pytest.raises(ConfigurationError, match="delay"):
        defer(sim.call(sim.task())).reschedule(**when)


@pytest.mark.parametrize("setup", ["celery-redis-redis", "rq-redis-redis"])
def test_real_workers_hold_back_a_rescheduled_message_and_run_a_replacement(request, setup):
    with running(request, setup) as rig:
        rig.worker(kind="solo" if rig.host == "celery" else None)
        defer(rig.call("busy", "gate"))
        rig.notes("busy", 1)
        moved = defer(rig.call("echo", "moved"))
        defer(rig.call("echo", "old"), key="k")
        new, behind = defer(rig.call("echo", "new"), key="k"), defer(rig.call("echo", "behind"))
        assert moved.reschedule(delay="1h")
        rig.release("gate")
        assert (new.result(60), behind.result(60), moved.status()) == ("new", "behind", "scheduled")
        assert moved.reschedule(delay=0.2)
        assert moved.result(60) == "moved"
        assert sorted(rig.values("echo")) == ["behind", "moved", "new"]
