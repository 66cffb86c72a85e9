"""A room and a queue that both have a backlog share a worker's slots, on every pool and broker."""

import pytest

from tests.support.proxy import Proxy
from tests.support.rig import running
from tests.support.servers import RedisServer

SETUPS = [
    ("celery-redis-redis", "prefork"),
    ("celery-redis-redis", "solo"),
    ("celery-redis-sqlite", "gevent"),
    ("celery-rabbit-redis", "threads"),
    ("celery-sqlite-sqlite", "prefork"),
    ("rq-redis-redis", "later_rq.SimpleWorker"),
    ("local-redis-redis", None),
]


def assert_even_shares(rig, kind):
    with rig.batch() as batch:
        batch.extend(rig.call("brisk_in_a_room", "limited", 0.03) for _ in range(60))
    for _ in range(60):
        rig.send("brisk", "unlimited", 0.03)
    rig.worker(kind=kind)
    starts = rig.values("brisk", 120)
    contested = starts[starts.index("unlimited") :][:60]
    assert 27 <= contested.count("unlimited") <= 36


@pytest.mark.parametrize(("setup", "kind"), SETUPS)
def test_each_side_gets_its_share_of_the_starts(request, setup, kind):
    with running(request, setup, backend=False) as rig:
        assert_even_shares(rig, kind)


def test_a_distant_broker_gets_its_share_of_a_worker_that_reads_nothing_during_a_job(request):
    with (
        RedisServer() as server,
        Proxy(server, delay=0.005) as distant,
        running(request, "celery-redis-sqlite", backend=False, redis_server=distant) as rig,
    ):
        assert_even_shares(rig, "solo")


@pytest.mark.parametrize("setup", ["celery-redis-redis", "celery-rabbit-redis"])
def test_a_worker_whose_slots_are_all_taken_keeps_no_limited_job_from_the_others(request, setup):
    with running(request, setup, backend=False) as rig:
        rig.worker()
        rig.send("busy", "never"), rig.send("busy", "never")
        rig.notes("busy", 2)
        rig.wait_for_state([rig.send("limited", number).id for number in range(10)][-1], "waiting")
        rig.worker(kind="solo")
        assert rig.values("limited", 10) == list(range(10))
