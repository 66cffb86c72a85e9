"""Deferred and recurring jobs as a user tests them, on each host."""

import os
import subprocess
import sys
from datetime import datetime, timedelta
from types import SimpleNamespace

import celery
import pytest

import later_celery
import later_plugins
import later_rq
from later_plugins import ConfigurationError, JobFailed, Schedule, configure, current_occurrence, defer, every
from later_plugins.testing import be_scheduled, have_run
from tests.support.rig import ROOT

app = celery.Celery("recurring", set_as_current=False, broker="memory://")
seen = []


def remind(user=None, *, loud=False):
    seen.append(current_occurrence())


class Base(later_celery.TaskMixin, celery.Task):
    pass


task = app.task(remind, base=Base, shared=False)


@app.task(shared=False)
@later_celery.waiting_room(times=1, period=1)
def limited(user):
    pass


@pytest.fixture(autouse=True)
def nothing_seen():
    seen.clear()


@pytest.fixture(params=["celery", "rq", "local"])
def host(request, later):
    package = {"celery": later_celery, "rq": later_rq, "local": later_plugins}[request.param]
    job = task if request.param == "celery" else remind
    return SimpleNamespace(job=job, call=lambda *args, **kwargs: package.call(job, *args, **kwargs), package=package)


def times():
    return [occurrence.time.isoformat() for occurrence in seen]


def test_a_deferred_job_is_matched_by_time_and_arguments(later, host):
    later.travel_to("2027-03-01 07:50")
    defer(host.call(7, loud=True), delay="10m")
    assert host.job == be_scheduled(delay="10m", args=[7], kwargs={"loud": True})
    assert host.job == be_scheduled(at="2027-03-01 09:00", timezone="Europe/Paris")
    for wrong in ({"delay": "9m"}, {"args": [8]}, {"kwargs": {}}, {"rule": "10m"}):
        assert host.job != be_scheduled(**wrong)
    later.advance("4m")
    assert host.job == be_scheduled(delay="6m")
    later.advance("6m")
    assert (host.job != be_scheduled(), seen) == (True, [None])


def test_a_miss_says_what_is_scheduled(later):
    later.travel_to("2027-03-01 08:00")
    task.defer(7, delay="5m")
    matcher = be_scheduled(delay="10m", args=[7])
    assert task != matcher
    assert matcher.explain(negated=False) == [
        f"expected {task.name} to be scheduled in 10m with args=[7], found 1 scheduled",
        "it is to run in 5m, at 2027-03-01T08:05:00+00:00, with args=[7], kwargs={}",
    ]


@pytest.mark.parametrize("job", [task, limited], ids=["plain", "limited"])
def test_celerys_own_countdown_is_matched_before_and_after_delivery(later, job):
    job.apply_async([7], countdown=600)
    for _ in range(2):
        assert job == be_scheduled(delay="10m", args=[7])
        later.drain()
    later.advance("10m")
    assert (job == have_run(1), job != be_scheduled()) == (True, True)


def test_rqs_own_times_are_matched(later):
    later.travel_to("2030-01-01")
    later.rq_queue.enqueue_in(timedelta(minutes=10), remind, 7)
    later.rq_queue.enqueue_at(later.now + timedelta(hours=1), remind, 8)
    assert remind == be_scheduled(delay="10m", args=[7])
    assert remind == be_scheduled(at="2030-01-01 01:00Z", args=[8])
    later.advance("1h")
    assert remind == have_run(2)


@pytest.mark.parametrize("declared", [True, False], ids=["declared", "created"])
def test_a_schedule_is_matched_by_rule_until_it_is_paused(later, host, declared):
    later.travel_to("2027-03-01 00:00")
    given = ("weekday at 09:00", host.call(7))
    schedule = every(*given, timezone="Asia/Dubai") if declared else Schedule.create("s", *given, timezone="Asia/Dubai")
    assert host.job == be_scheduled("0 9 * * 1-5", args=[7], delay="5h")
    assert host.job == be_scheduled("weekdays at 9am", timezone="Asia/Dubai")
    assert host.job != be_scheduled("weekdays at 9am", timezone="UTC")
    assert host.job != be_scheduled("day at 9am")
    schedule.pause()
    later.advance("1d")
    assert (host.job != be_scheduled(), seen) == (True, [])
    schedule.resume()
    later.advance("1d")
    assert (times(), seen[0].schedule) == (["2027-03-02T09:00:00+04:00"], schedule.name)


@pytest.mark.parametrize(
    ("start", "rule", "expected"),
    [
        ("2027-03-13", "day at 02:30", ["13T02:30:00-05:00", "14T03:00:00-04:00", "15T02:30:00-04:00"]),
        ("2025-11-01", "day at 01:30", ["01T01:30:00-04:00", "02T01:30:00-04:00", "03T01:30:00-05:00"]),
        ("2025-11-01", "*/60 1 2 * *", ["02T01:00:00-04:00", "02T01:00:00-05:00"]),
    ],
)
def test_advance_crosses_a_change_of_the_clocks(later, host, start, rule, expected):
    every(rule, host.call(), missed="skip")
    configure(timezone="America/New_York")
    later.travel_to(start)
    later.advance("3d")
    assert [time[8:] for time in times()] == expected


@pytest.mark.parametrize(("missed", "hours"), [("once", [3]), ("skip", []), ("all", [1, 2, 3])])
def test_travel_to_is_a_time_with_no_worker(later, host, missed, hours):
    later.travel_to("2027-03-01")
    every("1h", host.call(), missed=missed)
    later.drain()
    later.travel_to("2027-03-01 03:30")
    later.drain()
    assert [occurrence.time.hour for occurrence in seen] == hours


def test_the_mixins_declare_schedules(later):
    task.every("1h", 7, kwargs={"loud": True}, name="on celery")
    later.rq_queue.every("1h", remind, 8, name="on rq")
    later.advance("2h")
    assert task == have_run(2, args=[7], kwargs={"loud": True})
    assert remind == have_run(2, args=[8])
    assert [status.name for status in Schedule.list()] == ["on celery", "on rq"]


def test_a_schedule_whose_task_is_gone_fails_visibly_and_goes_on(later, host):
    schedule, failed = Schedule.create("gone", "1h", host.package.call("tests.schedule.removed")), set()
    for _ in range(2):
        later.advance("1h")
        with pytest.raises(JobFailed, match="removed") as caught:
            schedule.status().last_job.result(0)
        failed.add(caught.value.job_id)
    assert len(failed) == 2


def test_a_scheduled_job_waits_in_its_room(later):
    later.travel_to("2027-03-01 00:30")
    for user in range(3):
        Schedule.create(user, "1h", limited.s(user))
    later.advance("30m")
    assert limited == have_run(1)
    later.advance("2s")
    assert limited == have_run(3)


def test_default_names_tell_declarations_apart_but_not_spellings():
    names = [
        every(rule, job).name
        for rule, job in [
            ("9am", task.s(1)),
            ("5pm", task.s(1)),
            ("9am", task.s("1")),
            ("9am", task.s(1).set(queue="other")),
            ("0 9 * * *", task.s(1)),
        ]
    ]
    assert (len(set(names)), names[0]) == (4, names[-1])


def test_declaring_opens_no_connection_and_names_alike_in_every_process(tmp_path):
    code = """
import socket, sqlite3, celery, later_celery, later_rq
socket.socket.connect = sqlite3.connect = None
@celery.Celery(broker="redis://localhost:1").task(name="sync")
def task(tags): pass
print(later_celery.every("9am", task.s({"a", "b", "c"})).name, later_rq.every("1h", later_rq.call("a.b", n=1)).name)
"""
    printed = {
        subprocess.check_output(
            [sys.executable, "-c", code], cwd=ROOT, env=os.environ | {"PYTHONHASHSEED": seed}, text=True
        )
        for seed in "12"
    }
    assert printed == {
        "sync:9e27ecb45667 a.b:3beccc34949b\n"
    }  # a change here would make every such schedule lose its place


@pytest.mark.parametrize(
    ("declare", "cause"),
    [
        (lambda: every("1h", task.s(), missed="al"), "did you mean 'all'"),
        (lambda: every("1h", task.s(), overlap="no"), "True or False"),
        (lambda: every("1h", task), "not the task itself"),
        (lambda: every("1h", task.s(), name=" "), "name is empty"),
        (lambda: every("1h", task.s(datetime.now())), "needs a name="),
        (lambda: [every(rule, task.s(), name="twice") for rule in ("1h", "2h")], "already declared differently"),
        (lambda: Schedule.create("s", "1h", task.s().set(eta=datetime(2030, 1, 1))), "fixed eta"),
        (lambda: Schedule.create("s", "9am", task.s()), "no zone"),
    ],
)
def test_a_bad_schedule_is_refused(later, declare, cause):
    with pytest.raises(ConfigurationError, match=cause):
        declare()
    assert list(Schedule.list()) == []


def test_a_declaration_follows_a_zone_that_is_configured_after_the_worker_met_it(later):
    later.travel_to("2027-03-01 00:30")
    configure(timezone="UTC")
    every("9am", task.s())
    later.drain()
    configure(timezone="Asia/Dubai")
    later.advance("1d")
    assert times() == ["2027-03-01T09:00:00+04:00"]


def test_a_declaration_that_cannot_run_is_reported_once_and_holds_up_no_other(later):
    every("9am", task.s(), name="no zone")
    every("1h", task.s())
    with pytest.raises(ConfigurationError, match="'no zone' cannot run"):
        later.drain()
    later.advance("1h")
    assert task == have_run(1)


def test_eager_celery_runs_what_is_due_now_and_stores_the_rest(tmp_path):
    eager = celery.Celery("eager", set_as_current=False, broker="memory://")
    eager.conf.task_always_eager = True
    job = eager.task(remind, shared=False)
    configure(store=tmp_path / "later.sqlite3")
    now = defer(job.s(1))
    assert (now.status(), now.result(0)) == ("succeeded", None)
    with pytest.warns(later_plugins.NoWorkerWarning):
        assert defer(job.s(2), delay="1h").status() == "scheduled"
    assert Schedule.create("s", "1h", job.s(3)).status().last_job is None
