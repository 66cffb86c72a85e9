"""Coalesced calls through deaths, deploys, outages and damage, on every store."""

import pytest

from later_plugins import Batch, Breaker, JobHandle, RetryAfter, StoreUnavailable, WaitingRoom, coalesce, defer
from later_plugins.coalescing.store import item_store
from later_plugins.jobs.store import job_store
from later_plugins.rooms.constants import ITEMS_PER_STEP
from later_plugins.rooms.known import known_rooms
from later_plugins.runtime.outages import store_link
from tests.support.leaks import contents

from .by_hand import Call, calls, on_real_stores

pytestmark = pytest.mark.filterwarnings("ignore::later_plugins.NoWorkerWarning")


def task(sim, *decorators):
    return sim.task(*decorators, body=lambda items: None, name="update")


def send(sim, items, **options):
    return [defer(sim.call("update", item).set(**options)).id for item in items]


def states(sim, ids):
    return [job_store(sim.store).read(job_id).job.state for job_id in ids]


@pytest.mark.parametrize(
    ("results", "opens"),
    [
        ([ValueError(), 1, ValueError()], False),
        ([TimeoutError(), ValueError(), 1], False),
        ([1, ValueError(), ValueError()], False),
        ([ValueError(), TimeoutError(), ValueError()], True),
    ],
)
def test_to_a_breaker_a_call_has_failed_only_if_no_item_has_succeeded(sim, results, opens):
    task(sim, coalesce(size=3, wait=0), WaitingRoom(concurrency=9, breaker=Breaker(failures=1)))
    send(sim, range(3))
    calls(sim)[0].end(results)
    send(sim, [3])
    assert (not calls(sim)) == opens


def test_a_leader_that_is_retried_has_no_credit_for_the_successes_of_its_last_call(sim):
    task(sim, coalesce(size=2, wait=0), WaitingRoom(concurrency=9, breaker=Breaker(failures=1)))
    send(sim, range(2))
    calls(sim)[0].end([TimeoutError(), 1])
    sim.clock.advance(500)
    calls(sim)[0].end([ValueError()])
    send(sim, [3])
    assert not calls(sim)


def test_many_free_slots_make_one_call_of_a_gathering(sim):
    task(sim, coalesce(size=9, wait=1))
    send(sim, range(5))
    sim.clock.advance(1_000)
    [held] = sim.take_stored(4)
    assert Call(sim, held).items == [0, 1, 2, 3, 4]


@on_real_stores
def test_calls_of_one_key_run_side_by_side_and_a_large_one_takes_several_steps(sim):
    task(sim, coalesce(size=260, wait=0), WaitingRoom(concurrency=2))
    ids = send(sim, range(270))
    first, second = calls(sim)
    assert (first.items, second.items) == (list(range(260)), list(range(260, 270)))
    first.end()
    assert states(sim, ids) == ["succeeded"] * 260 + ["running"] * 10


def test_the_items_of_a_dead_worker_are_each_lost_on_their_own_terms(sim):
    task(sim, coalesce(size=3, wait=1))
    ids = send(sim, [0]) + send(sim, [1], redelivers=True) + send(sim, [2])
    calls(sim)
    sim.advance(sim.lease / 1_000 + 1, sim.tick)
    assert states(sim, ids) == ["failed", "waiting", "failed"]
    assert [call.items for call in calls(sim)] == [[1]]


def test_a_worker_that_was_only_frozen_still_has_its_successes_counted(sim):
    task(sim, coalesce(size=2))
    ids = send(sim, range(2))
    [call] = calls(sim)
    sim.advance(sim.lease / 1_000 + 1, sim.tick)
    call.end(["a", "b"])
    assert [JobHandle(job_id).result(0) for job_id in ids] == ["a", "b"]


@on_real_stores
def test_an_item_that_kills_its_workers_ends_up_failing_alone(sim):
    def work():
        for call in calls(sim):
            if "poison" not in call.items:
                call.end()

    task(sim, coalesce(size=3, wait=0))
    ids = send(sim, [0, "poison", 2], redelivers=True)
    sim.advance(sim.lease / 1_000 * 8, work)
    assert states(sim, ids) == ["succeeded", "failed", "succeeded"]


def test_items_that_were_taken_for_a_call_that_never_began_go_back_unharmed(sim):
    task(sim, coalesce(size=3))
    send(sim, range(3))
    [held] = sim.take_stored()
    item_store(sim.store).gather(held.ticket.id, held.token, have=0, most=2, most_bytes=10_000)  # its reply is lost
    held.hand_back()
    assert [call.items for call in calls(sim)] == [[0, 1, 2]]


def test_outcomes_outlast_an_outage(sim, monkeypatch):
    def down(*_, **__):
        raise StoreUnavailable("down")

    task(sim, coalesce(size=3))
    ids, link = send(sim, range(3)), store_link(sim.store)
    [call] = calls(sim)
    with monkeypatch.context() as patch:
        patch.setattr(link, "ask", down)
        call.end([1, ValueError(), 3])
    assert states(sim, ids) == ["running"] * 3
    link.catch_up()
    assert states(sim, ids) == ["succeeded", "failed", "succeeded"]


@pytest.mark.parametrize("rooms", [(), (WaitingRoom(times=9, period=1),)])
def test_jobs_from_before_the_decorator_gather_and_those_from_before_its_removal_run_alone(sim, rooms):
    task(sim, *rooms)
    send(sim, range(4))
    task(sim, coalesce(size=3, wait="1h"), *rooms)
    [call] = calls(sim)
    assert call.items == [0, 1, 2]
    call.end()
    task(sim, *rooms)
    sim.advance(2 * sim.lease / 1_000)
    assert sim.ran() == [3]


def test_a_status_says_why_items_wait_and_finished_work_leaves_nothing(sim):
    task(sim, coalesce(size=3, wait=5, key="shop"))
    send(sim, [{"shop": 7}] * 2)
    [status] = known_rooms(sim.store)["update#items"].every_key(None)
    assert (status.label, status.waiting, status.cause) == ("7", 2, "gathering")
    assert status.limit == "calls of 3 items, or after 5s"
    sim.advance(5, lambda: [call.end() for call in calls(sim)])
    sim.pump.stop()
    sim.clock.advance(40 * 86_400_000)
    sim.tick()
    assert contents(sim.store) == []


def test_a_repair_frees_the_items_of_a_call_whose_first_record_is_lost(sim):
    task(sim, coalesce(size=2, wait=0))
    ids = send(sim, range(2), redelivers=True)
    calls(sim)
    if sim.store.kind == "redis":
        sim.store.client.hset(f"{sim.store.prefix}job:{ids[0]}", "record", "{")
    else:
        with sim.store.step() as step:
            step.execute("UPDATE later_jobs SET record = '{' WHERE id = ?", (ids[0],))
    sim.advance(4 * sim.lease / 1_000, lambda: [call.end() for call in calls(sim)])
    assert states(sim, ids[1:]) == ["succeeded"]


@pytest.mark.parametrize("rooms", [(), (WaitingRoom(times=9, period=1),)])
@pytest.mark.parametrize("size", [1, 3])
def test_a_call_that_starts_as_another_is_refused_waits_behind_it(sim, rooms, size):
    task(sim, coalesce(size=size, wait=0), *rooms)
    send(sim, range(2 * size))
    first, second = Call(sim, sim.take()), sim.take()
    first.end([RetryAfter(5)] * size)
    assert Call(sim, second).items is None
    assert calls(sim) == []
    sim.clock.advance(5_000)
    assert [call.items for call in calls(sim)] == [list(range(size)), list(range(size, 2 * size))]


def test_a_call_that_is_being_put_back_loses_no_item_to_the_next(sim):
    task(sim, coalesce(size=2, wait=0))
    ids = send(sim, range(4))
    first, second = Call(sim, sim.take()), sim.take()
    item_store(sim.store).put_back(ids[0], first.held.token, [{"id": ids[1]}], refused=True)
    assert Call(sim, second).items is None


def send_many(sim, count, **options):
    with Batch() as batch:
        batch.extend(sim.call("update", item).set(**options) for item in range(count))
    return batch


@on_real_stores
def test_a_large_call_that_its_room_cannot_yet_afford_goes_back_in_steps(sim):
    count = ITEMS_PER_STEP + 5
    task(sim, coalesce(size=count, wait=0), WaitingRoom(times=count, period=5, cost=len))
    send(sim, ["first"])
    calls(sim)[0].end()
    send_many(sim, count)
    assert calls(sim) == []
    assert known_rooms(sim.store)["update"].status().waiting == count
    sim.clock.advance(5_000)
    assert [call.items for call in calls(sim)] == [list(range(count))]
