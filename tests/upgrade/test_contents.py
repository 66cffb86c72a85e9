"""Everything in a store that 45fea93 wrote comes through."""

from collections import Counter
from datetime import timedelta

import pytest

import later_plugins as lp
from later_plugins.jobs.queries import HERE, Filter, dead_jobs
from later_plugins.jobs.store import job_store
from later_plugins.repair.walk import walk
from tests.upgrade.dumping import text_of
from tests.upgrade.programs.engine import ITS_NEW_NAME

find = lp.JobHandle.find


@pytest.fixture(params=[("engine", "sim"), ("renamed", ITS_NEW_NAME)], ids=["same-broker", "renamed-broker"])
def app(request, resume):
    app = resume(*request.param)
    app.sim.tick()
    return app


def test_every_unfinished_job_runs_once_and_no_other(app):
    app.sim.advance("15s")
    at_once = {"retrying", "permitted", "published", "unpublished", "behind-running"}
    ran = Counter(name for name in app.sim.ran() if isinstance(name, str))
    assert ran.keys() == at_once

    app.sim.advance("4h")
    later = {"lost", "unconfirmed", "deferred", "urgent", "parked-1", "parked-2", "parked-3", "parked-a", "paused-c"}
    later |= {"behind-breaker", "behind-observation"}
    ran = Counter(name for name in app.sim.ran() if isinstance(name, str) and name not in ("named", "unnamed", "made"))
    assert ran == dict.fromkeys(at_once | later, 1)
    assert sorted(state for _, state in app.sim.notices) == ["cancelled", "cancelled", "failed"]
    assert find("running").status() == "failed"
    for room in (app.api, app.tenants, app.slots, app.flaky, app.wide):
        assert (room.status().waiting, room.status().running) == (0, 0)


def test_parked_jobs_keep_their_order_their_wait_and_the_quota_spent_before_them(app):
    status = app.api.status()
    assert (status.waiting, status.available, status.oldest_wait) == (4, 0, timedelta(seconds=64))
    app.sim.advance("25m")
    assert app.sim.ran("api") == ["urgent", "parked-1", "parked-2", "parked-3"]
    assert app.sim.times("api") == [536, 536, 1136, 1136]


def test_meters_overrides_pauses_breakers_and_observations_hold(app):
    assert app.tenants.status(key="b").available == 1
    lp.defer(app.sim.call("tenants", "b-1", "b"))
    lp.defer(app.sim.call("tenants", "b-2", "b"))
    app.sim.advance("4h")
    started = dict(zip(map(str, app.sim.ran()), app.sim.times(), strict=True))
    assert started["b-2"] - started["b-1"] == pytest.approx(600 / 7, abs=0.01)
    assert started["parked-a"] == 536
    assert started["paused-c"] == 3 * 3600 - 60
    assert started["behind-breaker"] == 3600 - 64
    assert started["behind-observation"] == 2 * 3600 - 60
    assert started["deferred"] == 20 * 60 - 60


def test_a_running_job_holds_its_slot_until_its_lease_expires(resume):
    app = resume(lease="30s")
    app.sim.tick()
    assert (find("running").status(), app.slots.status().running) == ("running", 1)
    app.sim.advance("1m")
    assert app.sim.times("slots") == [15]


def test_results_failures_and_history_stay_and_records_become_lean(app):
    assert find("done").result() == "done"
    with pytest.raises(lp.JobFailed, match="broken"):
        find("failed").result()
    history = find("retried").history()
    assert (len(history), history[0].attempt, history[-1].state) == (50, 0, "succeeded")
    stored = list(job_store(app.sim.store).scan(payloads=True))
    assert {one.job.state for one in stored if not one.payload} == {"succeeded", "cancelled"}
    assert [one.job.id for one in stored if one.payload and one.job.state in ("succeeded", "cancelled")] == ["noticed"]
    assert {name for one in stored for name in vars(one.job)} <= type(stored[0].job).__dataclass_fields__.keys()


def test_every_job_is_in_the_indexes(app):
    jobs = [one.job for one in job_store(app.sim.store).scan()]
    assert not any(walk(app.sim.store, repair=False))
    assert lp.find_jobs().count() == sum(job.route != str(HERE) for job in jobs) > 10
    assert [job.id for job in lp.find_jobs(key="done")] == [find("done").id]
    assert find("running").id in [job.id for job in lp.find_jobs(room=app.slots)]
    dead = {one.job.id for one in dead_jobs(app.sim.store, Filter())}
    assert find("failed").id in dead == {job.id for job in jobs if job.state in ("failed", "expired")}


def test_what_had_failed_can_run_again_with_its_journal(app):
    assert find("failed").retry()
    assert find("journaled").retry()
    batch = lp.Batch("batch")
    assert lp.BatchResults("batch").errors()["bad"].message == "broken"
    assert batch.retry_failed() == 1
    app.sim.drain()
    assert (find("failed").result(), find("journaled").result()) == ("failed", True)
    assert lp.BatchResults("batch").results() == {"good": "member", "bad": "rerun"}
    assert app.sim.ran("plain").count("batch") == 1


def test_a_run_a_stream_and_a_subscription_go_on(app):
    lp.emit("go", correlation_id=app.notes["run"])
    app.sim.advance("1s")
    assert lp.WorkflowRun(app.notes["run"]).results() == {"first": "step-1", "second": "step-2"}
    assert len(app.sim.ran("hear")) == 1
    assert lp.Stream("orders")["billing"].next().data == 1


def test_schedules_keep_their_places_and_fire_each_time_once(app):
    found = list(lp.Schedule.list())
    assert {one.name: one.next_at.isoformat() for one in found if one.next_at} == app.notes["schedules"]
    assert sorted(one.state for one in found) == ["active", "active", "active", "paused"]
    assert sum(one.last_at is not None for one in found) == 2
    app.sim.advance("2h")
    ran = Counter(app.sim.ran("plain"))
    assert [ran[name] for name in ("named", "unnamed", "made", "paused")] == [2, 2, 4, 0]
    assert all(
        one.job.short_retention for one in job_store(app.sim.store).scan() if one.job.owner and "at" in one.job.owner
    )


def test_a_brokers_secret_leaves_the_store(resume, target):
    app = resume("renamed", ITS_NEW_NAME)
    assert "hunter2" in text_of(target)
    app.sim.tick()
    assert "hunter2" not in text_of(target)


def test_a_schedule_made_again_under_the_new_name_is_the_one_that_stays(resume):
    app = resume("renamed", ITS_NEW_NAME)
    lp.Schedule.create("made", "1d", app.sim.call("plain", "anew"))
    app.sim.advance("1h")
    assert [one.rule for one in lp.Schedule.list() if one.name == "made"] == [lp.Rule("1d")]
    assert "made" not in app.sim.ran()
