"""The step in which a worker with free slots takes jobs from the store."""

import pytest

from later_plugins import JobHandle, StoreUnavailable, WaitingRoom, defer
from later_plugins.jobs.store import job_store
from later_plugins.runtime.taking import EVERY_QUEUE


@pytest.fixture
def room():
    return WaitingRoom("api", times=100, period=10)


@pytest.fixture
def stored(sim, room):
    """Stores a job for each letter, limited if it is a capital. As with the plain worker, no broker has them."""
    tasks, sim.refuses = {True: sim.task(room, name="limited"), False: sim.task(name="plain")}, lambda sent: True
    return lambda names, **options: [defer(sim.call(tasks[name.isupper()], name).set(**options)) for name in names]


def names(held):
    return "".join(job.args[0] for job in held)


def test_a_take_starts_and_charges_as_many_as_it_is_asked_for(sim, room, stored):
    stored("ABCDE")
    assert names(sim.take_stored(3)) == "ABC"
    assert (room.status().running, room.status().waiting, room.status().available) == (3, 2, 97)


def test_a_take_whose_reply_was_lost_gives_the_same_jobs_and_charges_once(sim, room, stored, monkeypatch):
    stored("ABCDE")
    jobs = type(job_store(sim.store))

    def unanswered(*args, take=jobs.take):
        take(*args)
        raise StoreUnavailable("the reply was lost")

    with monkeypatch.context() as patch:
        patch.setattr(jobs, "take", unanswered)
        with pytest.raises(StoreUnavailable):
            sim.take_stored(2)
    held = sim.take_stored(2)
    assert (names(held), room.status().available) == ("AB", 98)
    assert all(job.start() for job in held)
    assert names(sim.take_stored(2)) == "CD"


def test_a_taken_job_can_be_found_by_its_token(sim, stored):
    [job], held = stored("A"), job_store(sim.store).held
    [taken] = sim.take_stored()
    assert held(taken.token) == job.id
    taken.run()
    assert held(taken.token) is None


@pytest.mark.parametrize("count", [1, 9])
def test_the_rooms_and_the_queue_take_turns(sim, stored, count):
    stored("ABCDEabc")
    assert "".join(iter(lambda: names(sim.take_stored(count)), "")) == "aAbBcCDE"


def test_a_higher_priority_goes_first_on_either_side(sim, stored):
    stored("aA"), stored("z", priority=-1), stored("BC", priority=2), stored("bc", priority=1)
    assert names(sim.take_stored(9)) == "BCbcAaz"


@pytest.mark.parametrize(("ordered", "order"), [(True, "bBaA"), (False, "aAbB")])
def test_queues_are_served_in_their_order_or_else_by_age(sim, stored, ordered, order):
    stored("aA", queue="second"), stored("bB", queue="first")
    assert names(sim.take_stored(9, ["first", "second"], ordered=ordered)) == order


def test_a_limited_message_starts_only_with_a_free_slot_and_nobody_ahead(sim, room):
    task = sim.task(room)
    sim.send(task, "no slot")
    assert (sim.park(), room.status().available) == ([], 100)
    sim.send(task, "behind")
    assert sim.receive(sim.queue.pop()) is None
    sim.drain()
    sim.send(task, "at once")
    sim.receive(sim.queue.pop()).run()
    assert sim.ran() == ["no slot", "behind", "at once"]


def test_a_job_that_is_handed_back_keeps_its_place_and_costs_nothing(sim, room, stored):
    first, _ = stored("AB")
    assert sim.take_stored()[0].hand_back()
    assert (room.status().available, room.status().running) == (100, 0)
    assert "running" not in [entry.state for entry in first.history()]
    assert names(sim.take_stored(2)) == "AB"


def test_a_task_that_a_worker_does_not_know_waits_for_one_that_does_and_holds_up_no_other(sim, room):
    new, old = sim.task(room, name="new"), sim.task(room, name="old")
    for task, name in [(new, "A")] * 30 + [(old, "b"), (new, "C"), (old, "d")]:
        defer(sim.call(task, name))
    assert sim.take_stored()[0].hand_back("unknown_task")
    held = [job for _ in range(3) for job in sim.take_stored(9, unknown_tasks=[new])]
    assert (names(held), sim.taker.store_wait, room.status().available) == ("bd", None, 98)
    assert names(sim.take_stored(32)) == "A" * 30 + "C"


def test_a_worker_of_every_queue_finds_a_queue_that_has_only_jobs_set_aside(sim, stored):
    stored("A")
    assert sim.take_stored(unknown_tasks=["limited"]) == []
    sim.tick()
    assert names(sim.take_stored(1, [EVERY_QUEUE])) == "A"


def test_a_job_that_was_set_aside_can_be_cancelled(sim, room, stored):
    first, _ = stored("AB")
    assert sim.take_stored(unknown_tasks=["limited"]) == []
    assert first.cancel()
    assert (names(sim.take_stored(9)), room.status().waiting) == ("B", 0)


@pytest.mark.parametrize("options", [{}, {"window": "fixed"}, {"window": "bucket", "burst": 1}])
def test_a_charge_that_is_made_again_counts_once_and_from_the_body(sim, options):
    task = sim.task(WaitingRoom("api", times=1, period=10, **options))
    first, _ = sim.send(task, 0), sim.send(task, 1)
    [held] = sim.taken()
    sim.clock.advance(4_000)
    held.run()
    sim.advance(20)
    assert sim.times() == [4, 10 if options.get("window") == "fixed" else 14]
    assert [entry.state for entry in JobHandle(first).history()].count("running") == 1


def test_a_job_whose_turn_has_gone_by_the_time_of_its_body_goes_back_first_in_line(sim):
    task = sim.task(WaitingRoom("api", times=1, period=10))
    for number in range(3):
        sim.send(task, number)
    [stalled] = sim.taken()
    sim.advance(11)
    assert not stalled.start()
    sim.advance(20)
    assert (sim.ran(), sim.times()) == ([1, 0, 2], [10, 20, 30])
