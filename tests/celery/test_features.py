"""Celery's own features through the gate, and each way that a member can end, on one real worker a broker."""

import pytest
from celery import chain, chord

from later_plugins import BatchResults, JobHandle
from tests.support.rig import Rig
from tests.support.waiting import wait_until

APP = "tests.celery.app"


@pytest.fixture(scope="module", params=["celery-redis-redis", "celery-rabbit-redis", "celery-sqlite-sqlite"])
def shared(request):
    with Rig(request, request.param, app=APP) as rig:
        rig.worker(queues=["default", "topical"])
        yield rig


@pytest.fixture
def rig(shared):
    with shared.active():
        yield shared


def spaced(rig, results):
    for result in results:
        rig.wait_for_state(result.id, "succeeded")
    first, second = rig.start_times(result.id for result in results)
    return second - first >= 1000


def test_every_way_of_declaring_a_room_holds(rig):
    names = ["outer", "shared_inner", "shared_outer", "mixed", "bound"]
    sent = {name: [rig.jobs.app.send_task(f"{APP}.{name}", [number]) for number in range(2)] for name in names}
    assert {name: spaced(rig, results) for name, results in sent.items()} == dict.fromkeys(names, True)


def test_a_parked_message_keeps_its_queue_headers_serializer_and_result(rig):
    ways = [
        {"serializer": "pickle", "compression": "zlib"},
        {"serializer": "msgpack", "queue": "topical", "routing_key": "news.today"},
    ]
    sent = []
    for number, options in enumerate(ways):
        rig.jobs.bound.delay(0, number)
        wait_until(lambda number=number: not rig.jobs.bound_room.status(key=number).available)
        sent.append(rig.jobs.bound.apply_async([1, number], headers={"custom": "kept"}, **options))
    assert [result.get(60) for result in sent] == [["default", "kept", 0], ["news.today", "kept", 0]]


def test_a_countdown_is_held_in_the_store_and_autoretry_is_charged(rig):
    result = rig.jobs.auto.apply_async(["value"], countdown=0.5)
    assert result.get(60) == "value"
    assert JobHandle(result.id).history()[0].state == "scheduled"
    first, second, third = rig.start_times([result.id])
    assert min(second - first, third - second) >= 1000


def test_chains_and_chords_pass_through_a_room(rig):
    limited = rig.jobs.limited
    assert (
        chord([chain(limited.s(number), limited.s()) for number in range(4)], rig.jobs.total.s()).delay().get(60) == 6
    )


def test_a_parked_job_can_be_revoked_or_expire(rig):
    _, revoked, expiring = (rig.send("hourly", "key", n, expires=1.5 if n == 2 else None) for n in range(3))
    rig.wait_for_state(revoked.id, "waiting")
    revoked.revoke()
    rig.wait_for_state(revoked.id, "cancelled")
    rig.wait_for_state(expiring.id, "expired")
    wait_until(lambda: revoked.state == expiring.state == "REVOKED")
    assert rig.values("hourly") == [0]


def test_every_ending_of_a_member_is_accounted_for(rig):
    jobs = rig.jobs
    with rig.batch() as batch:
        for name in ("soft", "hard", "die", "dies_once", "ignored"):
            batch.add(rig.call(name), key=name)
        batch.add(jobs.rejected.s(False), key="rejected")
        batch.add(jobs.rejected.s(True), key="requeued")
        batch.extend((by, jobs.replaced.s(by)) for by in ("task", "chain", "group", "broken chain"))
        batch.add(rig.later.call("no.such.task"), key="unknown")
        batch.add(jobs.echo.s().set(expires=0.001, countdown=0.1, queue="nobody"), key="expired")
        own = batch.add(jobs.mixed.s("member"), key="own")
        terminated = batch.add(jobs.busy.s("never"), key="terminated")
    rig.notes("busy", 1)
    jobs.app.control.revoke(terminated, terminate=True)
    [seen] = rig.notes("on_complete", 1, value=batch.id)
    assert seen["results"] == {
        "dies_once": "second time",
        "requeued": "second time",
        "task": "replacement",
        "chain": 1,
        "group": [1, 2],
        "own": batch.id,
    }
    assert seen["errors"] == {
        "soft": "SoftTimeLimitExceeded",
        "hard": "TimeLimitExceeded",
        "die": "WorkerLostError",
        "rejected": "Reject",
        "broken chain": "ValueError",
        "unknown": "NotRegistered",
        "expired": "Expired",
    }
    assert BatchResults(batch.id).status().cancelled == 2
    assert jobs.app.AsyncResult(own).get(60) == batch.id
    assert rig.notes("on_success", value=batch.id) == []
