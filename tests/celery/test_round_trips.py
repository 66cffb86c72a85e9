"""How often each main operation goes to Redis."""

import threading
from contextlib import contextmanager
from unittest import mock

import pytest
import redis
from redis.connection import AbstractConnection

from later_plugins import Batch, BatchResults, WaitingRoom, Workflow, defer
from later_plugins.batches import pacing
from tests.support.rig import Rig

pytestmark = pytest.mark.filterwarnings("ignore::later_plugins.NoWorkerWarning")


@pytest.fixture(scope="module")
def served(request):
    with Rig(request, "celery-redis-redis", app="tests.celery.unhurried_app", backend=False) as rig:
        rig.worker(env={"LATER_LEASE": "1h"})  # so that no lease is renewed
        yield rig


@pytest.fixture
def rig(served):
    with served.active():
        yield served


def sent_by(operation):
    """The writes to Redis that this thread makes the second time, when it has its connections and scripts."""
    operation()
    writes, send, thread = [], AbstractConnection.send_packed_command, threading.get_ident()

    def counted(connection, *args, **options):
        writes.append(threading.get_ident())
        return send(connection, *args, **options)

    with mock.patch.object(AbstractConnection, "send_packed_command", counted):
        operation()
    return writes.count(thread)


@contextmanager
def scripts_run(rig):
    """Gives a list that has, after the block, the text of each script's call together with all that it did."""
    client, scripts = redis.Redis.from_url(rig.broker_url, socket_timeout=60), []
    with client, client.monitor() as monitor:
        yield scripts
        client.echo("the end")
        call = ""
        while (line := monitor.next_command())["command"] != "ECHO the end":
            if line["client_type"] != "lua":
                call = line["command"]  # one that does nothing, because its script is not loaded yet, is left out
            elif call:
                scripts.append(call + line["command"])
                call = ""
            else:
                scripts[-1] += line["command"]


def steps_for(scripts, name):
    """How many of the scripts had to do with a job or a run, apart from the test's looks and the pump's checks."""
    looks = ('"ids":[', '"read_only":true')
    return sum(name in script and not any(look in script for look in looks) for script in scripts)


def test_defer_is_one_step_and_one_message(rig):
    assert sent_by(lambda: defer(rig.call("echo"))) == 2
    assert sent_by(lambda: defer(rig.call("echo"), delay="1h")) == 1
    assert sent_by(lambda: defer(rig.call("brisk_in_a_room"))) == 1


def test_members_are_stored_and_published_by_the_chunk(rig, monkeypatch):
    monkeypatch.setattr(pacing, "_INTERVAL", 3_600)
    monkeypatch.setattr(threading.Timer, "start", lambda _: None)
    with Batch() as batch:
        assert sent_by(lambda: batch.add(rig.call("echo"))) == 1  # its message goes with the next ones
        assert sent_by(lambda: batch.add(rig.call("brisk_in_a_room"))) == 1
        assert sent_by(lambda: batch.extend([rig.call("brisk_in_a_room")] * 50)) == 1
        pipelined = hasattr(rig.jobs.app.amqp.Producer, "batch")
        assert sent_by(lambda: batch.extend([rig.call("echo")] * 50)) == (2 if pipelined else 51)
    BatchResults(batch.id).wait(60)


def test_a_turn_in_an_open_room_is_one_step(rig):
    room = WaitingRoom("round trips", times=100, period=1)

    def turn():
        with room.enter():
            pass

    assert sent_by(turn) == 1


def test_a_limited_message_arrives_and_ends_and_is_also_taken_if_it_parked(rig):
    with scripts_run(rig) as scripts:
        passing = rig.send("brisk_in_a_room")
        rig.wait_for_state(passing.id, "succeeded")
        for name in "ab":
            rig.send("busy", name)
        rig.notes("busy", 2)
        parked = rig.send("brisk_in_a_room")
        rig.wait_for_state(parked.id, "waiting")
        for name in "ab":
            rig.release(name)
        rig.wait_for_state(parked.id, "succeeded")
    assert (steps_for(scripts, passing.id), steps_for(scripts, parked.id)) == (2, 3)


def test_a_member_is_added_started_and_ended(rig):
    with scripts_run(rig) as scripts:
        with Batch() as batch:
            ids = [batch.add(rig.call(task)) for task in ("echo", "brisk_in_a_room")]
        BatchResults(batch.id).wait(60)
    assert [steps_for(scripts, job_id) for job_id in ids] == [3, 3]


def test_a_step_is_published_by_the_end_of_its_parent(rig):
    workflow = Workflow("in a row")
    for number in range(30):
        workflow.step(number, rig.call("echo", f"step {number}"), after=number - 1 if number else None)
    with scripts_run(rig) as scripts:
        run = workflow.start()
        [last] = rig.notes("echo", 1, value="step 29")
        rig.wait_for_state(last["id"], "succeeded")
    assert steps_for(scripts, last["id"]) == 4  # the run's start, its parent's end, and its own start and end
    assert steps_for(scripts, run.id) == 1 + 2 * 30
