"""What a worker does when RQ's own Redis fails it."""

from tests.support.proxy import Proxy
from tests.support.rig import running
from tests.support.servers import RedisServer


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
