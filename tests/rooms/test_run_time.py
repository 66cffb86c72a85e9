"""Steering a room while it runs, and changing it in a deploy."""

import asyncio
import threading
import time
from contextlib import suppress
from datetime import timedelta

import pytest

from later_plugins import ConfigurationError, JobFailed, JobHandle, RetryAfter, WaitingRoom, configure, waiting_room
from later_plugins.core.times import to_datetime
from later_plugins.jobs.store import job_store
from tests.support.waiting import wait_until


def backlog(sim, room, count, keys=(None,)):
    task = sim.task(room, name="task")
    ids = [sim.send(task, key, key) for _ in range(count) for key in keys]
    sim.drain()
    return ids


def test_pause_and_resume_apply_to_parked_jobs_and_outlast_the_workers(sim):
    room = WaitingRoom("api", times=1, period=1)
    backlog(sim, room, 3)
    room.pause()
    sim.clock.advance(3_600_000)
    sim.tick()
    sim.advance(5)
    assert len(sim.ran()) == 1
    assert room.status().paused_until.year == 9999
    room.resume()
    room.pause("2s")
    room.pause("1s")
    sim.advance(5)
    assert sim.times() == [0, 3607, 3608]


def test_a_key_is_paused_alone_and_resume_with_no_key_means_all(sim):
    room = WaitingRoom("api", times=9, period=1, key="key")
    room.pause(key="a")
    room.pause(key="b")
    backlog(sim, room, 1, "abc")
    room.resume(key="a")
    sim.drain()
    assert sim.ran() == ["c", "a"]
    room.resume()
    sim.drain()
    assert sim.ran() == ["c", "a", "b"]


def test_a_change_to_a_whole_room_reaches_more_keys_than_one_step_can(sim):
    room = WaitingRoom("api", times=9, period=1, key="key")
    room.pause()
    backlog(sim, room, 1, range(130))
    room.resume()
    sim.drain()
    assert sorted(sim.ran()) == list(range(130))


def test_set_limit_applies_to_parked_jobs_until_it_is_reset(sim):
    room = WaitingRoom("api", times=1, period=10, key="key")
    backlog(sim, room, 8, "ab")
    room.set_limit(times=2)
    room.set_limit(times=3, key="b")
    sim.drain()
    assert sorted(sim.ran()) == list("aabbb")
    room.reset_limit()
    sim.advance(10)
    assert sorted(sim.ran()) == list("aaabbbb")


def test_tightening_sends_back_jobs_that_are_slow_to_begin(sim):
    room = WaitingRoom("api", times=3, period=10)
    task = sim.task(room)
    for number in range(3):
        sim.send(task, number)
    held = sim.taken()
    room.set_limit(times=1)
    assert sum(job.start(late=True) for job in held) == 1
    sim.advance(20)
    assert (sorted(sim.ran()), sim.times()) == ([0, 1, 2], [0, 10, 20])


def test_a_parked_job_that_no_longer_fits_fails_and_does_not_block_its_lane(sim):
    room = WaitingRoom("api", times=5, period=10, cost="cost")
    task = sim.task(room)
    _, large, _ = (sim.send(task, cost, None, cost) for cost in (5, 4, 1))
    sim.drain()
    room.set_limit(times=2)
    sim.advance(10)
    assert sim.ran() == [5, 1]
    with pytest.raises(JobFailed, match="whole capacity"):
        JobHandle(large).result(0)


def test_status_tells_the_backlog_and_spends_nothing(sim):
    room = WaitingRoom("api", times=10, period=30)
    assert room.status().available == 10
    backlog(sim, room, 25)
    sim.advance(5)
    status = room.status()
    assert (status.waiting, status.available, status.running, status.paused_until) == (15, 0, 0, None)
    assert status.oldest_wait == timedelta(seconds=5)
    assert status.drains_at == to_datetime(sim.began + 60_000)
    sim.advance(55)
    assert (room.status().available, room.status().drains_at, sim.times()[-1]) == (5, None, 60)


def test_status_of_a_keyed_room_is_by_key_or_in_total(sim):
    room = WaitingRoom("api", concurrency=1, key="key")
    task = sim.task(room)
    for key in "aaab":
        sim.send(task, key, key)
    sim.started()
    figures = [room.status(key=key) for key in (None, "a", "b", "c")]
    assert [(s.waiting, s.running, s.available) for s in figures] == [(2, 2, None), (2, 1, 0), (0, 1, 0), (0, 0, 1)]


@pytest.mark.parametrize(
    "new",
    [
        {"times": 2, "period": 10},
        {"times": 50, "period": 10},
        {"times": 4, "period": 10, "window": "fixed"},
        {"times": 4, "period": 10, "window": "bucket", "burst": 4},
    ],
)
def test_a_changed_room_keeps_the_stricter_limit_and_strands_nobody(sim, new):
    backlog(sim, waiting_room(times=4, period=10), 30)
    sim.advance(1)
    sim.task(waiting_room(**new), name="task")
    sim.advance(29)
    each = min(new["times"], 4)
    assert len([time for time in sim.times() if 0 < time < 10]) == 0
    assert len([time for time in sim.times() if 10 <= time < 30]) == each * 2
    sim.advance(120)
    assert len(sim.ran()) == 30


def test_jobs_parked_in_a_room_that_was_removed_are_released(sim):
    backlog(sim, waiting_room(times=1, period="1d"), 40)
    sim.task(name="task")
    sim.advance(50)
    assert len(sim.ran()) == 40


def test_jobs_of_a_renamed_room_wait_in_the_new_one(sim):
    backlog(sim, WaitingRoom("old", times=1, period="1d"), 4)
    sim.task(WaitingRoom("new", times=1, period=100), name="task")
    sim.advance(300)
    _first, *rest = sim.times()
    assert [time - rest[0] for time in rest] == [0, 100, 200]


def test_a_limit_is_kept_through_a_stop_of_every_worker(sim):
    backlog(sim, waiting_room(times=1, period=1000), 3)
    sim.clock.advance(500_000)
    sim.tick()
    assert sim.started() == []
    sim.advance(500)
    assert sim.times() == [0, 1000]


def test_enter_shares_the_limit_with_jobs(sim):
    room = WaitingRoom("api", times=3, period=10)
    task = sim.task(room)
    with room.enter(cost=3):
        room.settle(2)
        room.settle(0)
    sim.send(task, 0), sim.send(task, 1)
    sim.drain()
    with pytest.raises(TimeoutError, match="a turn in the waiting room 'api'"), room.enter(timeout=0.05):
        pass
    assert (sim.ran(), room.status().waiting) == ([0], 1)


@pytest.mark.parametrize("options", [{}, {"window": "bucket", "burst": 3}])
def test_a_refund_from_a_block_that_outlasted_its_limits_record_creates_no_capacity(sim, options):
    room = WaitingRoom("api", times=3, period=10, **options)
    task = sim.task(room)
    with room.enter(cost=3):
        sim.advance(11)
        sim.send(task, 0)
        sim.drain()
        room.settle(0)
    assert room.status().available == 2


def test_enter_needs_no_worker_and_holds_its_slot_until_the_block_ends(store):
    configure(store=store)
    room, inside, most = WaitingRoom("api", concurrency=2), set(), []

    def visit():
        with room.enter(timeout=30):
            inside.add(threading.get_ident())
            most.append(len(inside))
            time.sleep(0.02)
            inside.remove(threading.get_ident())

    threads = [threading.Thread(target=visit) for _ in range(8)]
    [thread.start() for thread in threads]
    [thread.join() for thread in threads]
    assert len(most) == 8
    assert max(most) <= 2


def test_async_enter_waits_without_blocking_the_loop_and_can_be_cancelled(store):
    configure(store=store)
    room, order = WaitingRoom("api", concurrency=1), []

    async def visit(name):
        async with room.enter():
            order.append(name)

    async def main():
        async with room.enter():
            tasks = [asyncio.create_task(visit(name)) for name in ("cancelled", "kept")]
            await asyncio.to_thread(wait_until, lambda: room.status().waiting == 2)
            tasks[0].cancel()
            order.append("holder")
        await asyncio.wait_for(tasks[1], 20)

    asyncio.run(main())
    assert order == ["holder", "kept"]
    wait_until(lambda: (room.status().waiting, room.status().available) == (0, 1))


def test_enter_pauses_on_retry_after_and_refuses_what_can_never_fit(sim):
    room = WaitingRoom("api", times=3, period=10, key="key")
    with pytest.raises(ConfigurationError, match="whole capacity"), room.enter("a", cost=4):
        pass
    with pytest.raises(ConfigurationError, match="per key"):
        room.enter()
    with pytest.raises(RetryAfter), room.enter("a"):
        raise RetryAfter(5)
    assert room.status(key="a").paused_until == to_datetime(sim.began + 5000)
    assert room.status().running == 0


def test_a_longer_period_counts_the_starts_that_the_shorter_one_still_knew(sim):
    room = WaitingRoom("api", times=2, period=10)
    backlog(sim, room, 2)
    room.set_limit(period=100)
    sim.advance(20)
    backlog(sim, room, 1)
    sim.advance(80)
    assert sim.times() == [0, 0, 100]


def test_a_caller_who_gives_up_just_as_another_starts_it_holds_no_slot(sim, monkeypatch):
    room, jobs = WaitingRoom("api", concurrency=1), type(job_store(sim.store))
    room.pause()

    def and_then_another_looks(step):
        def racing(*args, **kwargs):
            monkeypatch.undo()
            step(*args, **kwargs)
            room.resume()
            with suppress(TimeoutError), room.enter(timeout=0):
                pass

        return racing

    for name in ("finish", "end"):
        monkeypatch.setattr(jobs, name, and_then_another_looks(getattr(jobs, name)))
    with pytest.raises(TimeoutError), room.enter(timeout=0):
        pass
    assert (room.status().running, room.status().waiting) == (0, 0)
