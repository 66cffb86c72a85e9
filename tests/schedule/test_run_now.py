"""A run on request, of a schedule that is declared in code and of one that is stored."""

import pytest

from later_plugins import Schedule, ScheduleNotFound, current_occurrence, every


@pytest.fixture(params=["declared", "stored"])
def minutely(request, sim):
    def make(**options):
        call = sim.call(sim.task(body=lambda value: current_occurrence().schedule), "run")
        if request.param == "declared":
            every("1m", call, name="report", **options)
        else:
            Schedule.create("report", "1m", call, **options)
        sim.advance("1s")
        return Schedule("report")

    return make


def test_it_runs_once_and_keeps_its_place(sim, minutely):
    schedule = minutely()
    place = schedule.status().next_at
    assert schedule.run_now()
    sim.advance("1s")
    assert (schedule.status().next_at, schedule.status().last_job.status()) == (place, "succeeded")
    sim.advance("59s")
    assert sim.times() == [1, 60]


def test_a_paused_schedule_runs_and_stays_paused(sim, minutely):
    schedule = minutely()
    schedule.pause()
    assert schedule.run_now()
    sim.advance("1m")
    assert (sim.times(), schedule.status().state) == ([1], "paused")


def test_it_does_not_overlap_if_that_is_forbidden(sim, minutely):
    schedule = minutely(overlap=False)
    assert schedule.run_now()
    [running] = sim.started()
    assert not schedule.run_now()
    running.finish()
    assert schedule.run_now()
    sim.drain()
    assert sim.ran() == ["run", "run"]


def test_an_unknown_schedule_is_refused(sim):
    with pytest.raises(ScheduleNotFound):
        Schedule("report").run_now()
