"""What a worker does when RQ's own Redis, or another worker, fails it."""

import time

import pytest
import redis

from later_plugins.jobs.attempts import Completion
from later_plugins.jobs.store import job_store
from later_plugins.jobs.takings import TakeRequest
from tests.support.proxy import Proxy
from tests.support.rig import SHARED_APP, running
from tests.support.servers import RedisServer
from tests.support.waiting import wait_until


def test_a_worker_that_is_told_to_stop_does_not_wait_for_its_command_channel(request):
    with running(request, "rq-redis-redis") as rig:
        worker = rig.worker()
        rig.send("echo")
        worker.wait_for_log("Job OK")
        assert worker.stop(timeout=40) == 0  # the channel's own wait is a minute


def test_a_lost_reply_at_the_gate_costs_neither_the_worker_nor_the_job(request):
    with (
        RedisServer() as server,
        Proxy(server) as proxy,
        running(request, "rq-redis-redis", redis_server=proxy) as rig,
    ):
        worker = rig.worker()
        proxy.lose_replies(lambda command: not proxy.lost and b"SISMEMBER" in command)
        rig.send("limited", "kept")
        assert rig.values("limited", 1) == ["kept"]
        assert (proxy.lost, worker.alive) == (1, True)


@pytest.mark.parametrize("ending", ["returned", "lost"])
@pytest.mark.parametrize("setup", ["rq-redis-redis", "rq-redis-sqlite"])
def test_a_job_whose_first_worker_never_got_it_is_not_taken_for_deleted(request, setup, ending):
    with running(request, setup) as rig:
        job = rig.later.defer(rig.call("limited", "kept").set(retries=1))
        jobs = job_store(rig.store)
        [taken] = jobs.take(TakeRequest(jobs.read(job.id).job.broker, "unheard", 1), []).taken
        assert jobs.finish(Completion(job.id, taken.token, ending, unstarted=ending == "returned")).result
        rig.worker(env={"LATER_APP": SHARED_APP})
        job.result(60)
        assert rig.values("limited") == ["kept"]


def test_a_worker_parks_a_job_however_often_redis_forgets_its_scripts(request):
    with (
        RedisServer() as server,
        redis.Redis.from_url(server.url()) as client,
        Proxy(server) as proxy,
        running(request, "rq-redis-redis", redis_server=proxy) as rig,
    ):
        worker = rig.worker()
        proxy.lose_replies(lambda command: b"EVALSHA" in command and not client.script_flush())
        _, parked = (rig.send("hourly", "key", number) for number in range(2))
        wait_until(lambda: parked.get_status() == "deferred" or not worker.alive)
        assert (proxy.lost, worker.alive) == (0, True)


def test_a_job_that_a_dead_worker_had_dequeued_is_not_failed_by_rqs_clean_up_and_runs_once(request):
    with running(request, "rq-redis-redis") as rig:
        with rig.batch() as batch:
            job_id = batch.add(rig.call("echo", "stranded"))
        queue = rig.queue()
        queue.connection.lmove(queue.key, queue.intermediate_queue_key)
        queue.connection.set(queue.intermediate_queue.get_first_seen_key(job_id), time.time() - 3600)
        rig.worker()
        assert rig.later.BatchResults(batch.id).wait(60).succeeded == len(rig.notes("echo")) == 1
        rig.notes("on_success", 1), rig.notes("on_complete", 1)  # they pass through the intermediate queue too
        assert queue.failed_job_registry.count == len(queue.intermediate_queue.get_job_ids()) == 0
