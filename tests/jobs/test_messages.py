"""A job with no room is published once. If its message goes astray, a worker takes it from the store."""

import copy
from dataclasses import replace

import pytest

from later_plugins import defer, waiting_room
from later_plugins.core.messages import Ticket
from later_plugins.jobs.store import job_store
from later_plugins.runtime.arrival import WrongStore
from tests.support.marks import on_real_stores


def lost(sim, task, **options):
    job = defer(sim.call(task, "lost").set(**options))
    return job, sim.queue.pop()


def taken_at(sim, seconds, meanwhile=lambda: None, **how):
    """The second at which a worker whose queue is never empty first gets a job from the store."""
    for second in range(1, seconds + 1):
        sim.clock.advance(1_000)
        sim.pump.beat()
        meanwhile()
        if held := sim.take_stored(idle=[], **how):
            held[0].run()
            return second
    return None


def run_one_more(sim, task, **options):
    defer(sim.call(task, "other").set(**options))
    sim.receive(sim.queue.pop()).run()


def test_an_idle_worker_takes_a_lost_job_after_a_lease_and_its_late_message_is_dropped(sim):
    job, message = lost(sim, sim.task())
    sim.advance(29.999)
    assert sim.ran() == []
    sim.advance(0.001)
    sim.queue.append(message)
    sim.advance(100)
    assert (sim.times(), job.result(0), len(sim.published)) == ([30], "lost", 1)


def test_a_message_that_comes_while_its_job_runs_from_the_store_is_dropped(sim):
    _, message = lost(sim, sim.task())
    sim.clock.advance(30_000)
    assert len(sim.started()) == 1
    assert not sim.receive(message).start()


def test_a_busy_worker_takes_a_lost_job_after_a_lease_once_a_later_one_has_started(sim):
    task = sim.task()
    job, _ = lost(sim, task)
    assert taken_at(sim, 90, lambda: run_one_more(sim, task)) == 30
    assert job.status() == "succeeded"


@on_real_stores
def test_a_job_is_left_in_a_long_queue_while_those_ahead_of_it_keep_starting(sim):
    task = sim.task()
    for number in range(11):
        defer(sim.call(task, number))
    for _ in range(11):
        assert taken_at(sim, 20) is None
        sim.receive(sim.queue.pop(0)).run()
    assert sim.ran() == list(range(11))


def test_on_a_queue_that_never_drains_of_other_work_a_lost_job_is_taken_after_two_leases(sim):
    lost(sim, sim.task())
    assert taken_at(sim, 90) == 60


@on_real_stores
def test_a_job_that_higher_priorities_overtake_is_not_taken_for_lost(sim):
    task = sim.task()
    job = defer(sim.call(task, "low"))
    assert taken_at(sim, 100, lambda: run_one_more(sim, task, priority=5), lowest_priority=5) is None
    assert job.status() == "queued"
    assert taken_at(sim, 1, lowest_priority=0) == 1


def test_a_lost_job_is_found_behind_higher_priorities_that_are_not_lost(sim):
    task = sim.task()
    job, _ = lost(sim, task)
    sim.advance(30, sim.tick)
    defer(sim.call(task, "fresh").set(priority=5))
    assert [held.id for held in sim.take_stored(9, idle=["default"])] == [job.id]


def test_a_lost_job_goes_only_to_a_worker_of_its_queue(sim):
    lost(sim, sim.task(), queue="other")
    sim.advance(100)
    assert sim.ran() == []
    sim.queues = ["other"]
    sim.drain()
    assert sim.ran() == ["lost"]


def test_a_job_that_the_broker_refuses_is_taken_at_once_and_holds_up_no_other(sim):
    task, sim.refuses = sim.task(), lambda sent: sent.args == ["too large"]
    for name in ("before", "too large", "after"):
        defer(sim.call(task, name), delay=1)
    sim.advance(1, sim.tick)
    assert [sent.args[0] for sent in sim.queue] == ["before", "after"]
    assert [held.args[0] for held in sim.take_stored(9, idle=[])] == ["too large"]
    assert len(sim.published) == 3


def test_a_job_survives_a_broker_that_is_down_and_a_pump_that_dies(sim, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sim, "publish", lambda jobs: 1 / 0)
        defer(sim.call(sim.task(), "refused"))
    sim.drain()
    defer(sim.call(sim.task(), "claimed"), delay=0.5)
    sim.clock.advance(500)
    assert len(job_store(sim.store).tick("sim", budget=10, sleep=1000).outgoing) == 1
    sim.advance(30)
    assert (sim.ran(), sim.times(), sim.published) == (["refused", "claimed"], [0, 30.5], [])


@on_real_stores
def test_nothing_is_published_twice_however_long_it_waits_or_often_its_worker_dies(sim):
    job = defer(sim.call(sim.task(), 0).set(redelivers=True))
    sim.advance(600, sim.tick)
    sim.advance(60, sim.started)
    assert (len(sim.starts), sim.published) == (3, [Ticket(sim.store.id, job.id, 0)])


def test_each_retry_that_the_store_keeps_is_published_once_and_older_copies_are_dropped(sim):
    job = defer(sim.call(sim.task(), 0))
    old = copy.copy(sim.queue[0])
    sim.started()[0].retry_in_store(5)
    sim.advance(5, sim.tick)
    assert not sim.receive(old).start()
    sim.advance(100)
    assert ([ticket.attempt for ticket in sim.published], sim.times(), job.status()) == ([0, 1], [0, 5], "succeeded")


@pytest.mark.parametrize("limited", [False, True])
def test_a_message_that_is_older_than_the_store_runs_once_as_a_new_job(sim, limited):
    task = sim.task(*[waiting_room(times=1, period=10)] * limited)
    for name in "ab":
        sim.send(task, name, id=name, ticket=Ticket("wiped", name, 0), published=sim.store.created - 1)
    sim.advance(100)
    assert (sim.ran(), sim.times()) == (["a", "b"], [0, 10 * limited])
    assert (sim.queue, sim.published) == ([], [])


def test_a_message_of_another_live_store_is_refused_by_name(sim):
    defer(sim.call(sim.task(), 0))
    foreign = replace(sim.queue.pop(), ticket=Ticket("elsewhere", "x", 0), published=sim.store.created + 1)
    with pytest.raises(WrongStore, match="sent through the store elsewhere"):
        sim.receive(foreign)
    assert job_store(sim.store).read("x") is None


def test_a_queue_is_unserved_while_it_has_a_job_to_take_and_no_worker(sim):
    task, unserved = sim.task(waiting_room(times=1, period=10)), job_store(sim.store).unserved
    for queue in ("default", "idle", "idle"):
        defer(sim.call(task, queue).set(queue=queue))
    lost(sim, sim.task(), queue="dropped")
    sim.drain()
    sim.advance(10, sim.tick)
    assert (unserved("sim"), unserved("another")) == (["sim|idle"], [])
    sim.take_stored(queues=["idle"])[0].run()
    assert unserved("sim") == []
    sim.advance(20, sim.tick)
    assert unserved("sim") == ["sim|dropped", "sim|idle"]
    sim.queues = ["idle"]
    sim.pump.beat()
    assert unserved("sim") == ["sim|dropped"]


def test_an_unserved_queue_is_woken_once_each_time_that_it_needs_a_worker(sim):
    task = sim.task(waiting_room(times=9, period=1))
    for times in (1, 2):
        defer(sim.call(task, 0).set(queue="idle"))
        sim.pump.wake_queues(), sim.pump.wake_queues()
        assert sim.woken == ["idle"] * times
        sim.take_stored(queues=["idle"])[0].run()
        sim.pump.wake_queues()
