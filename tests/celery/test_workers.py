"""Workers that start in other ways, die, or are wired wrongly."""

import time

import pytest
import redis

from later_plugins import BatchResults, defer
from tests.support.rig import LEASE, running

APP = "tests.celery.app"


@pytest.mark.parametrize("setup", ["celery-redis-redis", "celery-rabbit-redis", "celery-sqlite-sqlite"])
def test_killing_a_whole_worker_loses_only_its_running_members_and_the_batch_ends(request, setup):
    with running(request, setup, app=APP) as rig:
        doomed = rig.worker()
        with rig.batch() as batch:
            batch.add(rig.call("busy", "early ack"), key="early")
            batch.add(rig.call("busy_late", "late ack"), key="late")
            rig.notes("busy", 1), rig.notes("busy_late", 1)
            batch.extend((number, rig.call("echo", number)) for number in range(4))
        doomed.wait_for_log("] received", count=6)
        rig.freeze(doomed)
        doomed.kill()
        rig.release("late ack")
        rig.worker()
        began = time.time()
        [seen] = rig.notes("on_complete", 1)
        assert seen["errors"] == {"early": "Lost"}
        assert seen["results"] == {"late": "late ack", **{str(number): number for number in range(4)}}
        assert seen["time"] - began < 10 * LEASE  # the broker's own timeout is an hour
        assert (sorted(rig.values("echo")), rig.notes("on_success")) == ([0, 1, 2, 3], [])


def test_a_job_revoked_while_parked_stays_revoked_after_a_restart_with_no_backend(request):
    with running(request, "celery-redis-redis", backend=False) as rig:
        worker = rig.worker(kind="threads")
        _, revoked, kept = (rig.send("hourly", "key", number) for number in range(3))
        rig.wait_for_state(kept.id, "waiting")
        rig.jobs.app.control.revoke(revoked.id)
        rig.wait_for_state(revoked.id, "cancelled")
        worker.stop()
        rig.jobs.hourly_room.set_limit(times=9)
        rig.worker(kind="threads")
        assert rig.values("hourly", 2) == [0, 2]


@pytest.mark.parametrize("way", ["protocol 1", "spawned children"])
def test_the_gate_holds_in_unusual_workers(request, way):
    options = {"task_protocol": 1} if way == "protocol 1" else {}
    with running(request, "celery-redis-redis", app=APP, options=options) as rig:
        rig.worker(env={"FORKED_BY_MULTIPROCESSING": "1", "RIG_SPAWN": "1"} if way == "spawned children" else {})
        results = [rig.send("limited", number) for number in range(6)]
        assert [result.get(60) for result in results] == list(range(6))
        starts = rig.start_times(result.id for result in results)
        assert starts[5] - starts[0] >= 1000


def test_a_member_that_expires_inside_rabbitmq_or_is_purged_still_ends(request):
    with running(request, "celery-rabbit-redis") as rig:
        with rig.batch() as batch:
            batch.add(rig.call("echo", "expired").set(expires=0.2), key="expired")
            batch.add(rig.call("echo", "purged"), key="purged")
        with rig.jobs.app.connection_for_write() as connection:
            assert connection.default_channel.queue_purge("default") == 2
        rig.worker(kind="solo")
        BatchResults(batch.id).wait(60)
        assert BatchResults(batch.id).errors()["expired"].type == "Expired"
        assert BatchResults(batch.id).results() == {"purged": "purged"}


def test_a_worker_on_another_store_says_so_and_leaves_the_job_for_the_right_one(request):
    with running(request, "celery-redis-redis") as rig:
        job = defer(rig.call("echo", "mine"))
        wrong = rig.worker(kind="solo", env={"RIG_STORE": "sqlite:///other.sqlite3"})
        wrong.wait_for_log("drops the messages that were sent through the store")
        assert rig.notes("echo") == []
        wrong.stop()
        rig.worker(kind="solo")
        assert job.result(60) == "mine"


def test_a_worker_on_rabbitmq_with_no_redis_refuses_to_start_and_names_the_fix(request):
    with running(request, "celery-rabbit-redis", backend=False) as rig:
        worker = rig.worker(env={"RIG_STORE": None}, wait=False)
        assert worker.wait() != 0
        assert 'later_celery.configure(store="redis://' in worker.log


@pytest.mark.parametrize("route", [{"queue": "default"}, {"queue": "topical", "routing_key": "news.today"}])
def test_prefetched_members_run_elsewhere_although_the_queue_never_drains(request, route):
    with running(request, "celery-redis-redis", app=APP, options={"worker_prefetch_multiplier": 2}) as rig:
        doomed = rig.worker(queues=[route["queue"]])
        with rig.batch() as batch:
            calls = [rig.call("busy", "never"), rig.call("busy", "never"), rig.call("echo", "prefetched")]
            batch.extend(call.set(queue=route["queue"]) for call in calls)
        rig.notes("busy", 2), doomed.wait_for_log("] received", count=3)
        doomed.kill()
        for _ in range(20):
            rig.send("traffic", route, **route)
        rig.worker(queues=["default", "topical"])
        assert list(rig.notes("on_complete", 1)[0]["results"].values()) == ["prefetched"]


def test_a_message_that_the_broker_refuses_is_taken_from_the_store_and_holds_up_no_other(request):
    with running(request, "celery-rabbit-redis", app=APP) as rig:
        with rig.batch() as batch:
            unsendable = rig.jobs.echo.s("unsendable").set(priority=999)
            batch.extend([rig.call("echo", "before"), unsendable, rig.call("echo", "after")])
        with rig.jobs.app.connection_for_write() as connection:
            assert connection.default_channel.queue_declare("default", passive=True).message_count == 2
        rig.worker(kind="solo")
        assert list(rig.notes("on_success", 1)[0]["results"].values()) == ["before", "unsendable", "after"]
        assert len(rig.notes("echo")) == 3


def test_the_first_job_for_a_new_queue_is_published_after_one_for_another(request, caplog):
    with running(request, "celery-rabbit-redis") as rig, rig.jobs.app.connection_for_write() as connection:
        with rig.batch() as batch:
            for queue in ("one", "two"):
                batch.add(rig.call("echo").set(queue=queue))
        assert connection.default_channel.queue_declare("two", passive=True).message_count == 1
        assert "could not publish" not in caplog.text


def test_the_retry_of_a_limited_job_does_not_cross_the_broker_again(request):
    with running(request, "celery-redis-redis") as rig:
        rig.worker(kind="threads")
        with redis.Redis.from_url(rig.broker_url) as client, client.monitor() as monitor:
            assert defer(rig.call("flaky", "twice", 2).set(retries=2)).result(60) == "twice"
            client.echo("done")
            commands = list(iter(lambda: monitor.next_command()["command"], "ECHO done"))
        assert not [command for command in commands if command.startswith("LPUSH default")]


def test_a_limited_job_waits_for_a_worker_that_knows_its_task_and_holds_up_no_other(request):
    with running(request, "celery-redis-redis", app=APP) as rig:
        (rig.folder / "older.py").write_text(
            "from tests.workers.app import app\ndel app.tasks['tests.workers.app.hourly']"
        )
        jobs = [defer(rig.call("hourly", key, key)) for key in range(3)]
        older = rig.start("celery", "-A", "older", "worker", "-P", "solo", "-Q", "default", "--without-mingle")
        assert defer(rig.call("limited", "known")).result(60) == "known"
        older.wait_for_log("does not know the task tests.workers.app.hourly")
        assert {job.status() for job in jobs} == {"waiting"}
        rig.worker(kind="solo")
        assert [job.result(60) for job in jobs] == [0, 1, 2]


def test_an_autoscaler_grows_for_jobs_that_a_room_would_let_start(request):
    with running(request, "celery-redis-redis", app=APP) as rig:
        rig.worker("--autoscale", "4,1")
        with rig.batch() as batch:
            batch.extend(rig.call("three_at_once", "never") for _ in range(6))
        assert len({note["pid"] for note in rig.notes("three_at_once", 3)}) == 3
        rig.release("never")
