"""Deferred and recurring jobs on real workers that are frozen, killed and restarted."""

import json

import pytest
import redis

from later_plugins import Schedule, defer
from tests.support.rig import LEASE, running
from tests.support.waiting import wait_until

APP = "tests.schedule.app"


def start(rig, wait=True, **schedules):
    kind = "solo" if rig.host == "celery" else "later_rq.Worker"
    return rig.worker(kind=kind, env={"LATER_APP": APP, "RIG_SCHEDULES": json.dumps(schedules)}, wait=wait)


def wait_for_tick(rig, name, after):
    wait_until(lambda: max(rig.values("tick", name=name), default=0) >= after, 60, f"{name} to pass {after}")


def now(rig):
    return rig.store.now() / 1000


def every_second_once(rig, name):
    """Whether that holds, once the runs that are under way have ended."""

    def seconds():
        return sorted(rig.values("tick", name=name))

    wait_until(lambda: len(set(found := seconds())) == found[-1] - found[0] + 1, 60, f"the gaps in {name} to fill")
    return len(set(found := seconds())) == len(found)


@pytest.mark.parametrize("setup", ["celery-redis-redis", "rq-redis-redis"])
def test_a_job_outlasts_the_visibility_timeout_and_a_restart_and_leaves_the_broker_empty(request, setup):
    options = {"broker_transport_options": {"visibility_timeout": 2}, "task_acks_late": True}
    with running(request, setup, app=APP, options=options if "celery" in setup else {}) as rig:
        worker, broker = start(rig), redis.Redis.from_url(rig.broker_url)
        before = set(broker.keys())
        began, job = now(rig), defer(rig.call("echo", "once"), delay=10)
        for number in range(1_000):
            defer(rig.call("echo", number), delay="30d")
        wait_until(lambda: now(rig) > began + 3)
        added = {key for key in set(broker.keys()) - before if not key.startswith(rig.store.prefix.encode())}
        assert added <= {b"rq:clean_groups"}  # the lock of RQ's own maintenance
        worker.kill()
        start(rig)
        assert job.result(60) == "once"
        assert defer(rig.call("echo", "after"), delay=2.5).result(60) == "after"
        assert rig.values("echo") == ["once", "after"]
        assert rig.notes("echo")[0]["time"] >= began + 10


@pytest.mark.parametrize("setup", ["celery-redis-redis", "celery-sqlite-sqlite", "rq-redis-redis"])
def test_three_workers_with_one_frozen_fire_each_occurrence_once(request, setup):
    with running(request, setup, app=APP) as rig:
        workers = [start(rig, wait=False, declared={"missed": "all"}) for _ in range(3)]
        for worker in workers:
            worker.wait_for_log(" ready." if rig.host == "celery" else "Listening on")
        Schedule.create("created", "1s", rig.call("tick", "created"), missed="all")
        wait_for_tick(rig, "created", now(rig))
        rig.freeze(workers[0])
        wait_for_tick(rig, "declared", now(rig) + LEASE + 1)
        workers[0].resume()
        wait_for_tick(rig, "declared", now(rig) + 2)
        assert [every_second_once(rig, name) for name in ("declared", "created")] == [True, True]
        assert all(note["time"] >= note["value"] for note in rig.notes("tick"))


@pytest.mark.parametrize("setup", ["celery-rabbit-redis", "rq-redis-sqlite", "local-redis-redis"])
def test_a_deploy_keeps_each_schedules_place_and_stops_the_one_that_it_dropped(request, setup):
    kept = {"failing": {"missed": "all"}, "once": {}, "skip": {"missed": "skip"}}
    with running(request, setup, app=APP) as rig:
        worker = start(rig, dropped={}, **kept)
        rig.notes("tick", 2, name="failing")
        worker.stop()
        stopped = now(rig)
        wait_until(lambda: now(rig) > stopped + 3.2)
        back = now(rig)
        start(rig, **kept)
        wait_for_tick(rig, "skip", now(rig) + 1)

        def in_the_outage(name):
            return [second for second in rig.values("tick", name=name) if stopped < second < back - 1]

        assert every_second_once(rig, "failing")
        assert (len(in_the_outage("failing")) >= 2, in_the_outage("once"), in_the_outage("skip")) == (True, [], [])
        assert max(rig.values("tick", name="dropped")) <= stopped
        assert Schedule("dropped").status().state == "inactive"


def test_a_worker_refuses_to_start_with_a_schedule_that_cannot_run(request):
    with running(request, "celery-redis-redis", app=APP) as rig:
        worker = start(rig, wait=False, zoneless={"rule": "9am"})
        assert (worker.wait(), "has no zone" in worker.log) == (1, True)
