"""Real workers whose store is down, silent or refusing."""

import pytest
import redis

from later_plugins import BatchResults
from later_plugins.core import settings
from tests.support.proxy import Proxy
from tests.support.rig import running
from tests.support.servers import RedisServer
from tests.support.waiting import wait_until

REFUSING = "min-replicas-to-write"
AWAY = "the jobs that need the store wait for it"
QUORUM = {"x-queue-type": "quorum", "x-delivery-limit": 1}


def kept(rig):
    return list(rig.folder.glob("later-*/*"))


@pytest.mark.parametrize(
    ("setup", "kind", "slots", "how"),
    [
        ("celery-redis-redis", "prefork", 2, "frozen"),
        ("celery-rabbit-redis", "threads", 2, "down"),
        ("celery-redis-redis", "gevent", 2, REFUSING),
        ("rq-redis-redis", "later_rq.Worker", 1, "frozen"),
        ("rq-redis-redis", "later_rq.SimpleWorker", 1, REFUSING),
    ],
)
def test_other_jobs_flow_though_every_slot_held_a_tracked_job(rig_on, faulty, setup, kind, slots, how):
    rig = rig_on(setup)
    worker = rig.worker(kind=kind, queues=["default", "other"])
    with rig.batch() as batch:
        for number in range(slots + 3):
            batch.add(rig.call("busy", "go"), key=number)
    rig.notes("busy", slots)
    faulty.fail(how)
    for number in range(20):
        rig.send("wide", number)
    rig.send("echo", "behind"), rig.send("echo", "beside", queue="other")
    rig.release("go")
    rig.notes("echo", 2)
    assert (rig.notes("wide"), len(rig.notes("busy"))) == ([], slots)
    faulty.mend(how)
    assert BatchResults(batch.id).wait(60).succeeded == len(rig.notes("busy")) == slots + 3
    rig.notes("wide", 20)
    assert worker.stop() == 0
    assert sorted(rig.values("wide")) == list(range(20))
    assert kept(rig) == []


@pytest.mark.parametrize(
    ("setup", "how"), [("celery-redis-redis", "down"), ("rq-redis-redis", "down"), ("local-redis-redis", REFUSING)]
)
def test_a_warm_shutdown_ends_and_the_next_worker_records_what_it_left(rig_on, faulty, setup, how):
    rig = rig_on(setup)
    worker = rig.worker()
    with rig.batch() as batch:
        batch.add(rig.call("busy", "go"), key="k")
    rig.notes("busy", 1)
    faulty.fail(how)
    rig.release("go")
    assert worker.stop(timeout=40) == 0
    assert "for the next worker on this machine to record" in worker.log
    assert {path.stat().st_mode & 0o777 for path in kept(rig)} == {0o600}
    faulty.mend(how)
    rig.worker()
    assert BatchResults(batch.id).wait(60).succeeded == len(rig.notes("busy")) == 1
    assert BatchResults(batch.id).results() == {"k": "go"}


@pytest.mark.parametrize("setup", ["celery-redis-redis", "rq-redis-redis", "local-redis-redis"])
def test_a_job_that_is_told_to_wait_or_cannot_be_charged_gives_up_its_slot_and_runs_later(rig_on, faulty, setup):
    rig = rig_on(setup)
    rig.worker(env={"LATER_APP": "tests.outages.app"})
    for task, first, body, runs in (("told_to_wait", "told", "told", 2), ("keyed", "keyed", "keyed body", 1)):
        with rig.batch() as batch:
            batch.add(rig.call(task, task), key="k")
        rig.notes(first, 1)
        faulty.fail("down")
        rig.release(task)
        wait_until(lambda: any(b'"token"' in path.read_bytes() for path in kept(rig) if path.suffix != ".draft"))
        assert len(rig.notes(body)) == runs - 1
        faulty.mend("down")
        assert (BatchResults(batch.id).wait(60).succeeded, len(rig.notes(body))) == (1, runs)


@pytest.mark.parametrize("setup", ["celery-rabbit-redis", "rq-redis-redis"])
def test_a_job_whose_start_got_no_reply_runs_once(rig_on, faulty, setup):
    rig = rig_on(setup)
    worker = rig.worker()
    rig.send("wide", "first")
    rig.notes("wide", 1)
    faulty.proxy.lose_replies(lambda command: b"slot_is_free" in command and not faulty.proxy.lost)
    job = rig.send("wide", "in doubt")
    rig.wait_for_state(job.id, "succeeded")
    rig.send("echo")
    rig.notes("echo", 1)
    assert (worker.stop(), faulty.proxy.lost, rig.values("wide")) == (0, 1, ["first", "in doubt"])


def test_a_quorum_queue_flows_and_never_counts_a_delivery_against_a_job(rig_on, faulty):
    options = {"task_queues": {"default": {"queue_arguments": QUORUM}}, "worker_enable_remote_control": False}
    rig = rig_on("celery-rabbit-redis", options=options | {"broker_native_delayed_delivery_queue_type": "classic"})
    rig.worker(kind="threads")
    faulty.fail(REFUSING)
    for number in range(20):
        rig.send("wide", number)
    for lap in range(1, 4):
        rig.send("echo")
        rig.notes("echo", lap)
    faulty.mend(REFUSING)
    assert sorted(rig.values("wide", 20)) == list(range(20))


def test_held_messages_keep_their_order_and_the_worker_answers_pings(rig_on, faulty):
    rig = rig_on("celery-redis-redis")
    worker = rig.worker("-c", "1")
    faulty.fail("frozen")
    for number in range(12):
        rig.send("wide", number)
    rig.send("echo")
    rig.notes("echo", 1)
    rig.jobs.echo.app.control.revoke([f"job-{number}" for number in range(50)])
    assert rig.jobs.echo.app.control.ping(timeout=30, limit=1)
    faulty.mend("frozen")
    assert (rig.values("wide", 12), worker.alive) == (list(range(12)), True)


@pytest.mark.parametrize("broker", ["redis", "sqlite"])
def test_past_its_bounds_a_worker_sends_messages_back_whole(rig_on, faulty, broker):
    rig = rig_on(f"celery-{broker}-redis")
    worker = rig.worker(kind="threads", env={"HOLD_LITTLE": "1"})
    faulty.fail("down")
    ids = [rig.send("wide", number, compression="zlib").id for number in range(20)]
    rig.send("echo")
    rig.notes("echo", 1)
    faulty.mend("down")
    for job_id in ids:
        rig.wait_for_state(job_id, "succeeded")
    assert (worker.stop(), sorted(rig.values("wide"))) == (0, list(range(20)))


def test_an_rq_burst_runs_what_it_can_and_leaves_the_rest_in_the_queue(rig_on, faulty):
    rig = rig_on("rq-redis-redis")
    ids = [rig.send("wide", number).id for number in range(3)]
    rig.send("echo")
    faulty.fail("down")
    worker = rig.worker("--burst")
    assert (worker.wait(), len(rig.notes("echo")), sorted(rig.queue().job_ids)) == (0, 1, sorted(ids))
    assert "unhandled exception" not in worker.log


@pytest.mark.parametrize("kind", ["later_rq.Worker", "later_rq.SimpleWorker"])
def test_rq_neither_fails_nor_retries_a_body_that_returned_while_its_redis_refused(request, kind):
    with (
        RedisServer() as server,
        redis.Redis.from_url(server.url()) as client,
        running(request, "rq-redis-redis", redis_server=server) as rig,
    ):
        worker = rig.worker(kind=kind, env={"TMPDIR": rig.folder})
        with rig.batch() as batch:
            job_id = batch.add(rig.call("busy", "go").set(retries=2), key="k")
            batch.add(rig.call("echo", "next"), key="next")
        rig.notes("busy", 1)
        client.config_set(REFUSING, 1)
        rig.release("go")
        worker.wait_for_log("RQ's Redis is unavailable")
        client.config_set(REFUSING, 0)
        assert BatchResults(batch.id).wait(60).succeeded == 2
        assert (rig.queue().fetch_job(job_id).return_value(), len(rig.notes("busy")), worker.alive) == ("go", 1, True)
        assert job_id not in rig.queue().started_job_registry.get_job_ids()


def test_rq_does_not_repeat_a_success_whose_reply_was_lost(request):
    with (
        RedisServer() as server,
        Proxy(server) as proxy,
        running(request, "rq-redis-redis", redis_server=proxy) as rig,
    ):
        rig.worker()
        proxy.lose_replies(lambda command: not proxy.lost and b"successful_job_count" in command and b"XADD" in command)
        with rig.batch() as batch:
            job_id = batch.add(rig.call("echo", 7).set(retries=2), key="k")
        assert BatchResults(batch.id).wait(60).succeeded == len(rig.notes("echo")) == proxy.lost == 1
        assert rig.queue().fetch_job(job_id).get_status() == "finished"


@pytest.mark.parametrize("limit", ["time_limit", "soft_time_limit"])
def test_a_silent_store_does_not_run_out_the_time_limit_of_a_body_that_has_returned(rig_on, faulty, limit):
    rig = rig_on("celery-redis-redis")
    worker = rig.worker("-c", "1")
    with rig.batch() as batch:
        batch.add(rig.call("busy", "go").set(**{limit: 1.9}), key="k")
    rig.notes("busy", 1)
    faulty.fail("frozen")
    rig.release("go")
    wait_until(lambda: kept(rig), 60, "the outcome to be saved")
    faulty.mend("frozen")
    assert BatchResults(batch.id).wait(60).succeeded == 1
    assert "ime limit" not in worker.log


def test_a_silent_store_does_not_run_out_the_timeout_of_an_rq_job_that_is_told_to_wait(rig_on, faulty):
    rig = rig_on("rq-redis-redis")
    rig.worker(env={"LATER_APP": "tests.outages.app"})
    with rig.batch() as batch:
        batch.add(rig.call("told_to_wait", "go").set(timeout=2), key="k")
    rig.notes("told", 1)
    faulty.fail("frozen")
    rig.release("go")
    wait_until(lambda: kept(rig), 60, "the outcome to be saved")
    faulty.mend("frozen")
    assert BatchResults(batch.id).wait(60).succeeded == 1


@pytest.mark.filterwarnings("ignore::later_plugins.NoWorkerWarning")
@pytest.mark.parametrize("setup", ["celery-redis-redis", "rq-redis-redis"])
def test_a_worker_that_starts_on_a_full_broker_deletes_what_has_expired(request, tmp_path, setup):
    with (
        RedisServer(tmp_path) as server,
        running(request, setup, app="tests.outages.app", redis_server=server, backend=False) as rig,
        redis.Redis.from_url(rig.broker_url) as client,
    ):
        with settings.overridden(retention=1):
            job = rig.later.defer(rig.call("echo"), delay="1h")
            job.cancel()
        ended = rig.store.prefix + "jobs:ended"
        wait_until(lambda: client.zcount(ended, 0, rig.store.now()) == 1, 60, "the record to expire")
        client.config_set("maxmemory", 1)
        rig.worker(wait=False)
        wait_until(lambda: client.zcard(ended) == 0, 60, "the record to be deleted")
