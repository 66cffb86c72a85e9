"""Counters, demand and history on every store, with a virtual clock."""

from functools import partial

import pytest

from later_plugins import Batch, RetryAfter, WaitingRoom, defer
from later_plugins.jobs.engine import tally
from later_plugins.stats import demand, history
from later_plugins.stats.queries import OTHER, STEP, counters, queue_demand, queue_history, room_history
from later_plugins.stats.sampling import sample
from later_plugins.stats.store import stats_store


def test_starts_endings_and_times_are_counted(sim):
    task = sim.task(WaitingRoom("crm api", times=1, period="10s"))
    for number in range(3):
        sim.send(task, number)
    defer(sim.call(task, 3), delay="1h").cancel()
    for error in (None, None, OSError()):
        [job] = sim.started()
        sim.clock.advance(2_000)
        job.finish(error=error)
        sim.clock.advance(8_000)
    found = counters(sim.store)
    assert found.ended == {(task, "succeeded"): 2, (task, "failed"): 1, (task, "cancelled"): 1}
    assert (found.started, found.room_starts) == ({task: 3}, {"crm api": 3})
    waited, ran = found.waited[task], found.ran[task]
    assert (waited.count, waited.total, found.room_waited["crm api"]) == (3, 30_000, waited)
    assert [waited.buckets[bound] for bound in (10, 5_000, 15_000, 60_000)] == [1, 1, 2, 3]
    assert (ran.count, ran.total, ran.buckets[1_000], ran.buckets[5_000]) == (3, 6_000, 0, 3)


@pytest.mark.parametrize("key", ["key", lambda value, key, **_: key], ids=["named", "function"])
def test_a_start_that_is_made_again_counts_once(sim, monkeypatch, key):
    monkeypatch.setattr("later_plugins.runtime.attempt._FRESH", (-1,))
    task = sim.task(WaitingRoom("crm", times=1, period="10s", key=key))
    for number in range(2):
        sim.send(task, number, "acme")
    sim.advance("11s")
    found = counters(sim.store)
    assert (found.started, found.room_starts, found.put_back) == ({task: 2}, {"crm": 2}, {})
    assert found.waited[task].total == 10_000


def test_refusals_and_turns_in_place_are_counted_for_their_room(sim):
    room, errors = WaitingRoom("crm", times=9, period="1s"), [RetryAfter(5)]

    def body():
        if errors:
            raise errors.pop()

    sim.send(task := sim.task(room, body=body))
    sim.advance("6s")
    with room.enter():
        pass
    found = counters(sim.store)
    assert (found.refusals, found.room_starts) == ({"crm": 1}, {"crm": 3})
    assert (found.started, found.put_back, found.ended) == ({task: 2}, {task: 1}, {(task, "succeeded"): 1})


@pytest.mark.parametrize("wait", [bound + more for bound in tally.BOUNDS for more in (0, 1)][::3])
def test_a_time_falls_in_the_first_bucket_that_holds_it(sim, wait):
    defer(sim.call(task := sim.task(), 1))
    sim.clock.advance(wait)
    sim.drain()
    assert counters(sim.store).waited[task].buckets == {bound: 1 for bound in tally.BOUNDS if wait <= bound}


def test_large_sums_stay_exact(sim):
    task, wait = sim.task(), 2**38 + 1
    for number in range(5):
        defer(sim.call(task, number))
    sim.clock.advance(wait)
    sim.drain()
    waited = counters(sim.store).waited[task]
    assert (waited.count, waited.total) == (5, 5 * wait)


def test_past_the_limit_on_series_new_names_are_counted_together(sim):
    defer(sim.call(known := sim.task(), 0), delay=9).cancel()
    if sim.store.kind == "redis":
        sim.store.client.hset(f"{sim.store.prefix}counts", "series", tally.MOST_SERIES)
    else:
        with sim.store.step() as step:
            step.set("series", tally.MOST_SERIES)
    for task in (known, sim.task(), sim.task()):
        defer(sim.call(task, 0), delay=9).cancel()
    assert counters(sim.store).ended == {(known, "cancelled"): 2, (OTHER, "cancelled"): 2}


def test_demand_leaves_out_what_waits_for_quota_or_time(sim):
    room = WaitingRoom("crm", times=3, period="1m", key="key")
    limited, plain = sim.task(room), sim.task()
    for number in range(5):
        for key in ("a", "b", "paused"):
            defer(sim.call(limited, number, key))
    defer(sim.call(plain, 0).set(queue="mail"))
    defer(sim.call(plain, 0).set(queue="mail"), delay="1h")
    room.pause(key="paused")
    assert queue_demand(sim.store) == {"default": 6, "mail": 1}
    sim.drain()
    assert queue_demand(sim.store) == {"default": 0, "mail": 1}
    sim.advance("1m", each=sim.tick)
    assert queue_demand(sim.store)["default"] == 4


@pytest.mark.parametrize(("shared", "expected"), [({"concurrency": 7}, 7), ({"times": 999, "period": 1}, 40)])
@pytest.mark.parametrize("store", ["redis", "sqlite"], indirect=True)
def test_demand_of_many_keys_is_held_to_the_limit_that_they_share(sim, monkeypatch, shared, expected):
    monkeypatch.setattr(demand, "MOST_LANES", 5)
    task = sim.task(WaitingRoom("each", times=10, period="1m", key="key", cost="cost"), WaitingRoom("all", **shared))
    for number in range(60):
        defer(sim.call(task, number, number % 20, 4))
    assert queue_demand(sim.store) == {"default": expected}


@pytest.mark.parametrize("store", ["redis", "sqlite"], indirect=True)
def test_demand_counts_a_long_lane_whole(sim):
    each = WaitingRoom("each", times=900, period="1m", key="key")
    task = sim.task(each, WaitingRoom("all", times=9_000, period="1m"))
    with Batch() as batch:
        batch.extend(sim.call(task, 0, key) for key in ['a,"b'] * 130 + ["c"] * 3 + ["paused"] * 50)
    each.pause(key="paused")
    assert queue_demand(sim.store) == {"default": 133}


@pytest.mark.parametrize("keys", [1, 10_000])
@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
def test_demand_costs_no_more_as_the_backlog_grows(sim, monkeypatch, keys):
    monkeypatch.setattr(demand, "MOST_LANES", 2)
    task, costs = sim.task(WaitingRoom("crm", times=5, period="1m", key="key")), []
    for numbers in (range(150), range(150, 900)):
        with Batch() as batch:
            batch.extend(sim.call(task, 0, number % keys) for number in numbers)
        ticks = []
        with sim.store.step(write=False) as step:
            step.connection.set_progress_handler(partial(ticks.append, 1), 10)
        assert queue_demand(sim.store)["default"]
        costs.append(len(ticks))
    assert 0 < costs[1] < 1.2 * costs[0]


@pytest.mark.parametrize("store", ["redis", "sqlite"], indirect=True)
def test_history_has_each_steps_figures(sim):
    sim.clock.advance(STEP - sim.clock.now % STEP)
    task, began = sim.task(WaitingRoom("crm", times=1, period="10s")), sim.clock.now
    for number in range(40):
        defer(sim.call(task, number))
    sim.advance("6m", each=lambda: (sim.drain(), sample(sim.store)))
    first, second = room_history(sim.store, "crm", since=began)
    assert (first.time, first.started, first.succeeded, first.waiting, first.use) == (began, 30, 30, 39, 1)
    assert (second.started, second.waiting) == (7, 9)
    for name in ("default", None):
        points = queue_history(sim.store, name, since=began - STEP)
        assert [(point.succeeded, point.use) for point in points] == [(0, None), (30, None), (7, None)]


def test_history_keeps_to_its_ring(sim, monkeypatch):
    monkeypatch.setattr(history, "SLOTS", 3)
    task = sim.task()
    for count in (1, 2, 3, 4, 5):
        sim.clock.advance(STEP)
        sim.pump.beat()
        for number in range(count):
            defer(sim.call(task, number))
        sim.drain()
        sample(sim.store)
    sim.clock.advance(STEP)
    assert [point.succeeded for point in queue_history(sim.store, "default")] == [4, 5, 0]
    assert list(map(bool, stats_store(sim.store).read(list("01234")))) == [True, True, True, False, False]
