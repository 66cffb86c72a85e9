"""kombu's copies of the messages that a worker has taken from Redis."""

import json
import signal
from types import SimpleNamespace
from unittest import mock

import pytest
import redis

from later_celery.envelope import HEADER, Stamp
from later_celery.unacked import put_off_copies
from later_plugins import BatchResults
from later_plugins.jobs.store import job_store
from tests.support.rig import running
from tests.support.waiting import wait_until

APP = "tests.celery.app"


@pytest.fixture
def rig(request):
    with running(request, "celery-redis-redis", app=APP) as rig, redis.Redis.from_url(rig.broker_url) as rig.redis:
        yield rig


def copies(rig):
    assert rig.redis.hlen("unacked") == rig.redis.zcard("unacked_index")
    return sorted(json.loads(copy)[0]["headers"]["task"].rpartition(".")[2] for copy in rig.redis.hvals("unacked"))


@pytest.fixture
def taken(rig):
    """A member in the hands of a consumer, and the callbacks on that consumer's timer."""
    with rig.later.Batch() as batch:
        batch.add(rig.call("echo", 1))
    with rig.jobs.app.connection_for_read() as connection:
        channel, due = connection.channel(), []
        timer = SimpleNamespace(call_after=lambda _, callback: due.append(callback))
        put_off_copies(SimpleNamespace(task_consumer=SimpleNamespace(channel=channel), timer=timer))
        yield channel.basic_get("default"), due


def test_a_member_that_is_acknowledged_in_time_costs_the_broker_nothing_more(rig, taken):
    message, [on_time] = taken
    with mock.patch.object(message.channel, "conn_or_acquire", side_effect=AssertionError):
        message.ack()
    on_time()
    message.channel.close()
    assert (copies(rig), rig.redis.llen("default")) == ([], 0)


@pytest.mark.parametrize("ending", ["ack", "reject"])
def test_one_that_is_held_longer_has_a_copy_until_it_is_settled(rig, taken, ending):
    message, [on_time] = taken
    assert copies(rig) == []
    on_time()
    assert copies(rig) == ["echo"]
    getattr(message, ending)()
    assert (copies(rig), rig.redis.llen("default")) == ([], 0)


@pytest.mark.parametrize("copied", [False, True])
@pytest.mark.parametrize("way", ["requeue", "close"])
def test_it_goes_back_to_its_queue_as_it_came(rig, taken, way, copied):
    message, [on_time] = taken
    header = message.headers.pop(HEADER)  # as the gate does
    if copied:
        on_time()
    message.requeue() if way == "requeue" else message.channel.close()
    [returned] = map(json.loads, rig.redis.lrange("default", 0, -1))
    assert (returned["headers"][HEADER], copies(rig)) == (header, [])


def test_a_copy_that_cannot_be_written_is_logged_and_the_next_is_still_made(rig, taken, caplog):
    message, due = taken
    with mock.patch.object(message.channel, "conn_or_acquire", side_effect=redis.ConnectionError("away")):
        due.pop()()
    assert "stays in the store" in caplog.text
    rig.later.defer(rig.call("busy", "next"))
    message.channel.basic_get("default")
    due.pop()()
    assert copies(rig) == ["busy"]


def test_a_retry_does_not_pass_for_a_message_that_the_store_could_send_again(rig):
    worker = rig.worker(env={"RIG_NO_COPIES": "1"})
    rig.later.defer(rig.call("retries_elsewhere"))
    retry = json.loads(wait_until(lambda: rig.redis.lindex("elsewhere", 0)))["headers"]
    worker.stop()
    assert Stamp.read(retry, retry["id"]).stored is False


def fill(rig, worker):
    """Keeps both of its processes busy, with two members and a plain job prefetched."""
    with rig.batch() as batch:
        batch.extend({name: rig.call("busy", name) for name in "ab"})
        rig.notes("busy", 2)
        batch.extend({str(number): rig.call("echo", number) for number in range(2)})
    rig.send("total", [1])
    worker.wait_for_log("] received", count=5)
    return BatchResults(batch.id)


@pytest.mark.parametrize("pool", ["prefork", "threads"])
def test_a_worker_copies_the_members_that_it_holds(rig, pool):
    fill(rig, rig.worker(kind=pool))
    wait_until(lambda: rig.redis.hlen("unacked") == 3)
    assert copies(rig) == ["echo", "echo", "total"]


def test_a_warm_shutdown_returns_members_that_have_no_copy_at_once(rig):
    worker = rig.worker(env={"RIG_NO_COPIES": "1"})
    fill(rig, worker)
    assert copies(rig) == ["total"]
    worker.signal(signal.SIGTERM)
    wait_until(lambda: not job_store(rig.store).workers())
    rig.release("a"), rig.release("b")
    assert worker.wait() == 0
    assert (rig.redis.llen("default"), copies(rig), rig.notes("echo")) == (3, [], [])


def test_members_that_had_no_copy_when_their_worker_was_killed_run_elsewhere(rig):
    worker = rig.worker(env={"RIG_NO_COPIES": "1"})
    results = fill(rig, worker)
    assert copies(rig) == ["total"]
    rig.freeze(worker)
    worker.kill()
    rig.worker()
    results.wait(60)
    assert (results.results(), sorted(results.errors())) == ({"0": 0, "1": 1}, ["a", "b"])
