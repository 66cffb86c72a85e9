"""What a worker does when RQ's own Redis, or another worker, fails it."""

import time

import redis

from tests.support.proxy import Proxy
from tests.support.rig import running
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


def test_a_job_that_rq_gives_up_as_abandoned_before_its_recorded_start_is_published_again(request):
    with running(request, "rq-redis-redis") as rig:
        worker = rig.worker(kind="rq.Worker")  # it records no start, like one of ours that dies just before it
        with rig.batch() as batch:
            job_id = batch.add(rig.call("busy", "abandoned"))
        rig.notes("busy", 1)
        worker.kill()
        rig.queue().started_job_registry.cleanup(time.time() + 3600)
        assert rig.queue().fetch_job(job_id).get_status() == "failed"
        rig.release("abandoned")
        rig.worker()
        assert rig.later.BatchResults(batch.id).wait(60).succeeded == 1
