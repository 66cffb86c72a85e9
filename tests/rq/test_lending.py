"""Work horses use connections that their worker keeps open, unless the last horse may have left one in a bad state."""

import os
from contextlib import closing

import pytest
import redis

from later_rq.lending import Lender
from tests.support.rig import running

pytestmark = pytest.mark.filterwarnings("ignore:.*multi-threaded, use of fork")


def in_child(work):
    reader, writer = os.pipe()
    if (child := os.fork()) == 0:
        try:
            os.write(writer, str(work()).encode())
        finally:
            os._exit(0)
    os.close(writer)
    os.waitpid(child, 0)
    with open(reader) as answer:
        return int(answer.read())


@pytest.fixture
def client(redis_url):
    with redis.Redis.from_url(redis_url) as client:
        yield client


@pytest.fixture
def horse(client):
    """Runs ``work`` in a horse, and returns the id of the connection that the horse had at first."""

    def run(work=lambda: None, gives_back=True):
        def body():
            lender.borrow()
            first = client.client_id()
            work()
            if gives_back:
                lender.give_back()
            return first

        lender.offer([client])
        return in_child(body)

    with closing(Lender()) as lender:
        yield run


def test_horses_share_a_connection_that_is_not_the_workers(horse, client):
    assert horse() == horse() == horse() != client.client_id()


def test_one_that_a_horse_died_with_is_replaced(horse):
    assert horse(gives_back=False) != horse() == horse()


def test_one_that_a_thread_still_waits_on_is_replaced(horse, client):
    def leave_a_reply_due():
        client.client().connection.send_command("BLPOP", "nothing", 60)

    kept = []
    client.client = lambda make=client.client: kept.append(make()) or kept[-1]
    assert horse(leave_a_reply_due) != horse() == horse()


def test_one_that_either_end_has_closed_is_replaced(horse, client):
    client.client_kill_filter(_id=(killed := horse()))
    closed = horse(client.connection_pool.disconnect)
    assert len({killed, closed, horse()}) == 3


def test_a_process_that_a_job_forks_has_its_own(horse, client):
    first = horse(lambda: client.set("forked", in_child(client.client_id)))
    assert horse() == first != int(client.get("forked"))


def test_a_worker_does_not_connect_for_each_job(request):
    with running(request, "rq-redis-redis") as rig:
        server = rig.queue().connection
        for number in range(30):
            rig.send("brisk_in_a_room", number)
        before = server.info("stats")["total_connections_received"]
        rig.worker()
        rig.notes("brisk", 30)
        assert server.info("stats")["total_connections_received"] - before < 20
