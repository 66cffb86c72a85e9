"""Items beside cancelling, debouncing, ``enter``, alerts and diagnosis."""

import pytest

from later_plugins import RetryAfter, WaitingRoom, call, coalesce, defer, find_jobs, on_alert
from later_plugins.alerts import hooks
from later_plugins.alerts.queries import alert_counts
from later_plugins.core.errors import Failure
from later_plugins.core.ids import is_token_of, new_id, new_worker_id, nonce
from later_plugins.core.messages import Outcome
from later_plugins.rooms.cancelling import cancel
from later_plugins.rooms.engine.gathering import follower_token
from later_plugins.rooms.queries import known_rooms
from later_plugins.runtime.announcing import unseen_failure
from later_plugins.runtime.cut_short import time_out_followers
from later_plugins.stats.queries import counters
from later_plugins.storage.current import runtime_of

from .by_hand import calls, on_real_stores

single = WaitingRoom("one call at a time", concurrency=1)


@single
@coalesce(size=2)
def enter_own_room(items):
    with single.enter(park=True, timeout=0.2):
        return items


def task(sim, *decorators):
    return sim.task(*decorators, body=lambda items: None, name="update")


def test_a_call_that_enters_its_own_room_does_not_wait_for_itself(later):
    jobs = [defer(call(enter_own_room, item)) for item in (1, 2)]
    later.drain()
    assert [job.result() for job in jobs] == [1, 2]


@on_real_stores
def test_cancelling_a_key_reaches_items_whose_key_is_not_known_yet(sim):
    room = WaitingRoom("crm", times=10, period=60, key=lambda items: items[0][0])
    update = task(sim, coalesce(size=5, wait="1s"), room)
    for item in ("a1", "b1", "a2", "b2"):
        sim.send(update, item)
    sim.park()
    room.cancel(key="a")
    assert calls(sim) == []
    sim.clock.advance(1_000)
    assert [each.items for each in calls(sim)] == [["b1", "b2"]]
    assert find_jobs("cancelled").count() == 2


def test_an_items_own_key_finds_and_cancels_it_when_its_room_has_another(sim):
    room = WaitingRoom("llm", rate="10/s", key=lambda items: items[0][1])
    update = task(sim, coalesce(size=5, wait="1s", key=lambda item: item[0]), room)
    for item in ("ax", "ay", "bx"):
        defer(sim.call(update, item))
    sim.send(update, "az")
    sim.park()
    assert [find_jobs(key=key).count() for key in ("a", "b", "x", ("a", "x"))] == [2, 1, 2, 1]
    assert cancel(runtime_of(), f"{update}#items", "a") == 2
    assert calls(sim) == []
    sim.clock.advance(1_000)
    assert [each.items for each in calls(sim)] == [["bx"]]
    assert find_jobs("cancelled", key="a").count() == 3


def test_items_that_have_the_key_of_their_room_gather_under_that_key(sim):
    room = WaitingRoom("crm", rate="10/s", key=lambda items: items[0][0])
    update = task(sim, coalesce(size=5, wait="1s", key=lambda item: item[0]), room)
    defer(sim.call(update, "ax"))
    assert [status.key for status in known_rooms(sim.store)[f"{update}#items"].keys(9).keys] == ["a"]


@on_real_stores
def test_an_item_that_is_replaced_again_and_again_still_goes_after_its_wait(sim):
    update = task(sim, coalesce(size=5, wait="3s"))
    for version in range(3):
        defer(sim.call(update, version), key="price")
        assert calls(sim) == []
        sim.clock.advance(1_000)
    assert [each.items for each in calls(sim)] == [[2]]


@on_real_stores
def test_a_follower_that_fails_by_its_own_result_raises_no_alert(sim, monkeypatch):
    monkeypatch.setattr(hooks, "registered", [])
    on_alert((heard := []).append)
    update = task(sim, coalesce(size=2))
    jobs = [defer(sim.call(update, item)) for item in (1, 2)]
    [made] = calls(sim)
    made.end([None, ValueError("no such price")])
    sim.advance("2m")
    assert ([job.status() for job in jobs], heard) == (["succeeded", "failed"], [])


@on_real_stores
@pytest.mark.parametrize(("leaders", "refusals"), [(None, 1), (RetryAfter(9), 1), (RetryAfter(1), 2)])
def test_an_adaptive_room_learns_from_a_call_whose_followers_are_refused(sim, leaders, refusals):
    room = WaitingRoom("crm", rate="100/s", adaptive=True)
    update = task(sim, coalesce(size=4), room)
    for item in range(4):
        defer(sim.call(update, item))
    [made] = calls(sim)
    began = sim.clock.now
    made.end([leaders, RetryAfter(2), RetryAfter(9), RetryAfter(5)])
    status = room.status()
    assert status.learned
    assert round(status.paused_until.timestamp() * 1_000) == began + 9_000
    assert counters(sim.store).refusals["crm"] == refusals


def test_an_item_whose_key_is_worked_out_by_a_worker_is_counted_once_and_in_its_rooms(sim):
    room = WaitingRoom("crm", rate="100/s", key=lambda items: items[0] % 2)
    update = task(sim, coalesce(size=4), room)
    for item in (0, 2, 4):
        sim.send(update, item)
    sim.park()
    assert (calls(sim), counters(sim.store).started[update]) == ([], 0)
    sim.clock.advance(1_000)
    [made] = calls(sim)
    counted = counters(sim.store)
    assert (made.items, counted.started[update], counted.room_starts["crm"]) == ([0, 2, 4], 3, 3)


def test_items_that_are_killed_for_their_time_limit_raise_no_alert(sim):
    def ending(followers, token):
        outcome = Outcome("failed", failure=Failure("TimeLimitExceeded", "2"))
        return [unseen_failure(job.ticket, token, outcome) for job in followers]

    update = task(sim, coalesce(size=2))
    jobs = [defer(sim.call(update, item)) for item in (1, 2)]
    [made] = calls(sim)
    time_out_followers(sim.store, jobs[0].id, made.held._start.token, ending)
    assert (jobs[1].status(), alert_counts(sim.store)["lost"]) == ("failed", 0)


@pytest.mark.parametrize("taken", ["", "-1"], ids=["arrived", "taken"])
def test_a_followers_token_names_its_worker(taken):
    worker = new_worker_id()
    token = follower_token(new_id(), nonce() + taken)
    assert is_token_of(token, worker)
    assert not is_token_of(token, new_worker_id())
