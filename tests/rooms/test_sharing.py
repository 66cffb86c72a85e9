"""Keys, costs, stacked rooms and concurrency."""

import pytest

from later_plugins import Batch, JobFailed, JobHandle, WaitingRoom, waiting_room
from tests.support.leaks import contents


def test_a_backlog_on_one_key_does_not_hold_another(sim):
    task = sim.task(waiting_room(times=1, period=60, key="key"))
    with Batch() as batch:
        batch.extend([sim.call(task, "busy", "a")] * (10_000 if sim.store.kind == "sqlite" else 500))
    sim.send(task, "quiet", "b")
    sim.drain()
    assert sorted(sim.ran()) == ["busy", "quiet"]


def test_a_number_and_its_text_are_one_key_and_other_text_stays_apart(sim):
    task = sim.task(waiting_room(times=1, period=60, key="key"))
    keys = [7, "7", "a:b", "a%3Ab", "{x}", "", None, "None", ["a", "b"], "a/b", "é\n"]
    for key in keys:
        sim.send(task, key, key)
    sim.drain()
    assert sim.ran() == [7, *keys[2:]]


def test_keys_take_turns_under_a_shared_limit(sim):
    task = sim.task(WaitingRoom("each", times=100, period=1, key="key"), WaitingRoom("all", times=1, period=1))
    for key in "aaaabbcc":
        sim.send(task, key, key)
    sim.advance(8)
    assert "".join(sim.ran()) == "aabcabca"


def test_a_higher_priority_goes_first_within_a_key(sim):
    task = sim.task(waiting_room(times=1, period=1))
    for name, priority in [("first", 0), ("low", -1), ("plain", 0), ("high", 5), ("high too", 5)]:
        sim.send(task, name, priority=priority)
    sim.advance(5)
    assert sim.ran() == ["first", "high", "high too", "plain", "low"]


def test_an_idle_key_leaves_nothing_while_its_room_lives(sim):
    task = sim.task(waiting_room(times=1, period=5, key="key"))
    before = contents(sim.store)
    for key in range(10):
        sim.send(task, key, key % 5)
    sim.advance(11)
    of_jobs = ("ended:", "index:", "trash")  # their records are kept for a while, and are found by their keys
    assert [name for name in contents(sim.store) if "job" not in name and not name.startswith(of_jobs)] == before


def test_cheap_jobs_do_not_starve_a_costly_one(sim):
    room = WaitingRoom("tokens", times=10, period=10, cost="cost")
    task = sim.task(room, WaitingRoom("each", concurrency=99, key="key"))
    for second in range(25):
        sim.send(task, "cheap", second, 1)
        if second == 4:
            sim.send(task, "costly", "big", 10)
        sim.advance(1)
    assert sim.times()[sim.ran().index("costly")] == 14


def test_fractional_costs_add_up_exactly(sim):
    task = sim.task(waiting_room(times=1, period=10, cost="cost"))
    for number in range(11):
        sim.send(task, number, None, 0.1)
    sim.drain()
    assert len(sim.ran()) == 10


@pytest.mark.parametrize(
    ("key", "cost", "cause"),
    [
        ("k", 11, "cost of 11 is more than the whole capacity, 10,"),
        ("k", -1, "cost=-1 is negative"),
        ("k", "many", "cost='many' is not a number"),
        ("k", None, "cost=None is not a number"),
        (5, 1, "AttributeError"),
    ],
)
def test_a_job_with_a_bad_key_or_cost_fails_alone(sim, key, cost, cause):
    task = sim.task(waiting_room(times=10, period=10, key=lambda key: key.lower(), cost="cost"))
    bad = sim.send(task, "bad", key, cost)
    sim.send(task, "good", "K", 10)
    sim.drain()
    assert sim.ran() == ["good"]
    with pytest.raises(JobFailed, match=cause):
        JobHandle(bad).result(0)


def test_a_refusal_by_one_room_charges_none_of_the_others(sim):
    wide, narrow = WaitingRoom("wide", times=5, period=10), WaitingRoom("narrow", times=1, period=10)
    task = sim.task(wide, narrow)
    for number in range(4):
        sim.send(task, number)
    sim.drain()
    assert (wide.status().available, wide.status().waiting) == (4, 3)


@pytest.mark.parametrize("store", ["redis", "sqlite"], indirect=True)
@pytest.mark.parametrize("periods", [(10, 10), (10, 7), (1, 50)])
def test_a_job_that_needs_two_saturated_rooms_gets_its_turn(sim, periods):
    a, b = (WaitingRoom(name, times=1, period=period) for name, period in zip("ab", periods, strict=True))
    only_a, only_b, both = sim.task(a), sim.task(b), sim.task(a, b)
    for number in range(160):
        sim.send(only_a, number)
    sim.advance(0.5)
    for number in range(160):
        sim.send(only_b, number)
    sim.send(both, "both")
    sim.advance(3 * max(periods) + 2)
    assert sim.ran(both) == ["both"]
    assert len(sim.ran(only_a)) >= 2 * max(periods) // periods[0]


def test_a_job_that_needs_two_busy_slots_gets_its_turn(sim):
    a, b = WaitingRoom("a", concurrency=1), WaitingRoom("b", concurrency=1)
    only_a, only_b, both = sim.task(a), sim.task(b), sim.task(a, b)
    for task in [only_a, only_b] * 20 + [both]:
        sim.send(task, task)
    running = sim.started()
    for _ in range(12):
        running.pop(0).finish()
        running += sim.started()
    assert sim.ran(both) == [both]


def test_a_live_job_keeps_its_slot_for_ten_leases(sim):
    task = sim.task(waiting_room(concurrency=1))
    sim.send(task, "long"), sim.send(task, "next")
    [job] = sim.started()
    sim.advance(300, lambda: (job.renew(), sim.drain()))
    assert sim.ran() == ["long"]
    job.finish()
    sim.drain()
    assert sim.ran() == ["long", "next"]


def test_a_killed_job_frees_its_slot_in_one_lease_and_cannot_free_its_successors(sim):
    task = sim.task(waiting_room(concurrency=1))
    for name in ("killed", "successor", "third"):
        sim.send(task, name)
    [stale] = sim.started()
    sim.advance(30, sim.started)
    assert sim.times() == [0, 30]
    stale.finish()
    assert sim.started() == []


def test_a_limited_batch_never_enters_the_broker(sim):
    task = sim.task(waiting_room(times=1_000_000, period=1))
    with Batch() as batch:
        batch.extend(sim.call(task, number) for number in range(100))
    sim.drain()
    assert (sim.ran(), sim.published) == (list(range(100)), [])
