"""What the provider says: true costs, its own counts, 429s and failures."""

from datetime import timedelta
from email.utils import format_datetime
from itertools import pairwise

import pytest

from later_plugins import Breaker, ConfigurationError, JobHandle, RetryAfter, WaitedTooLong, WaitingRoom, defer
from later_plugins.core.times import to_datetime
from later_plugins.runtime import reports

WINDOWS = [{"window": "sliding"}, {"window": "fixed"}, {"window": "bucket", "burst": 4000}]


def reserving(sim, cost, **options):
    room = WaitingRoom("tokens", times=4000, period=60, cost="cost", **options)
    task = sim.task(room)
    sim.send(task, "first", None, cost)
    [job] = sim.started()
    return room, task, job


@pytest.mark.parametrize("options", WINDOWS)
def test_a_refund_goes_to_waiters_at_once_and_only_once(sim, options):
    room, task, job = reserving(sim, 4000, **options)
    sim.send(task, "waiter", None, 3500), sim.send(task, "one too many", None, 1)
    sim.drain()
    job.inside(room.settle, 500)
    job.inside(room.settle, 0)
    sim.drain()
    assert sim.ran() == ["first", "waiter"]


@pytest.mark.parametrize("options", WINDOWS)
def test_settling_higher_charges_the_rest(sim, options):
    room, _, job = reserving(sim, 1000, **options)
    job.inside(room.settle, 3000)
    assert room.status().available == 1000


@pytest.mark.parametrize("options", WINDOWS)
def test_a_late_refund_creates_no_capacity(sim, options):
    room, task, job = reserving(sim, 4000, **options)
    sim.advance(61, job.renew)
    sim.send(task, "second", None, 4000)
    sim.drain()
    job.inside(room.settle, 0)
    assert room.status().available == 0


def test_a_bucket_refunds_only_what_has_not_refilled_since(sim):
    room, task, job = reserving(sim, 4000, **WINDOWS[2])
    sim.advance(45, job.renew)
    sim.send(task, "second", None, 3000)
    sim.drain()
    job.inside(room.settle, 0)
    assert room.status().available == 1000


def test_observe_tightens_until_the_reset_and_never_loosens(sim):
    room = WaitingRoom("api", times=100, period=60)
    task = sim.task(room)
    sim.send(task, 0)
    [job] = sim.started()
    job.inside(room.observe, remaining="2", reset="12s")
    job.inside(room.observe, remaining=5000, reset="1s")
    job.inside(room.observe, remaining=None, reset=None)
    for number in range(4):
        sim.send(task, number)
    sim.advance(13)
    assert sim.times() == [0, 0, 0, 12, 12]


def test_settle_and_observe_do_nothing_outside_a_job(sim):
    room = WaitingRoom("api", times=5, period=60)
    sim.task(room)
    room.settle(5)
    room.observe(remaining=0, reset=60)
    assert room.status().available == 5


@pytest.mark.parametrize(
    "spell",
    [
        lambda now: 20,
        lambda now: " 20 ",
        lambda now: "20s",
        lambda now: timedelta(seconds=20),
        lambda now: now + timedelta(seconds=20),
        lambda now: format_datetime(now + timedelta(seconds=20), usegmt=True),
        lambda now: str(int(now.timestamp()) + 20),
    ],
)
def test_retry_after_holds_the_key_even_for_taken_jobs_and_the_job_goes_first(sim, spell):
    task = sim.task(WaitingRoom("api", times=100, period=1, key="key"))
    for name, key in [("told", "a"), ("taken", "a"), ("other", "b")]:
        sim.send(task, name, key)
    told, taken, other = sim.taken()
    told.start()
    told.postpone(RetryAfter(spell(to_datetime(sim.clock.now))))
    assert (taken.start(late=True), other.start(late=True)) == (False, True)
    sim.send(task, "urgent", "a", priority=9)
    sim.advance(20)
    assert sim.ran() == ["told", "other", "told", "urgent", "taken"]
    assert sim.times() == [0, 0, 20, 20, 20]
    assert {entry.attempt for entry in JobHandle(told.id).history()} == {0}


@pytest.mark.parametrize(("named", "paused"), [(None, [True, False]), ("shared", [False, True])])
def test_retry_after_pauses_keyed_rooms_unless_it_names_one(sim, named, paused):
    keyed, shared = WaitingRoom("keyed", times=9, period=1, key="key"), WaitingRoom("shared", times=9, period=1)
    sim.send(sim.task(keyed, shared), 0, "a")
    [job] = sim.started()
    with pytest.raises(ConfigurationError, match="'elsewhere', which this job is not in"):
        job.postpone(RetryAfter(5, room="elsewhere"))
    job.postpone(RetryAfter(5, room=named and shared))
    assert [bool(status.paused_until) for status in (keyed.status(key="a"), shared.status())] == paused


def test_a_shorter_pause_never_cuts_a_longer_one(sim):
    task = sim.task(WaitingRoom("api", times=9, period=1))
    sim.send(task, 0), sim.send(task, 1)
    long, short = sim.started()
    long.postpone(RetryAfter(25))
    short.postpone(RetryAfter(1))
    sim.advance(25)
    assert sim.times() == [0, 0, 25, 25]


def test_a_job_with_no_room_waits_alone(sim):
    defer(sim.call(sim.task(), 0))
    [job] = sim.started()
    job.postpone(RetryAfter(7))
    sim.advance(8)
    assert sim.times() == [0, 7]


@pytest.mark.parametrize("limited", [True, False])
def test_being_told_again_and_again_to_wait_no_time_backs_off(sim, limited):
    def refused(value):
        raise RetryAfter(0)

    defer(sim.call(sim.task(*[WaitingRoom("api", times=99, period=1)] * limited, body=refused), 0))
    sim.advance(200)
    gaps = [later - earlier for earlier, later in pairwise(sim.times())]
    assert gaps == [0.25, 0.5, 1, 2, 4, 8, 16, 32, 60, 60]


def test_a_job_that_is_told_to_wait_for_ever_fails(sim, monkeypatch):
    monkeypatch.setattr(reports, "MOST_TIMES", 5)

    def refused(value):
        raise RetryAfter(1)

    room = WaitingRoom("api", times=9, period=1)
    job_id = sim.send(sim.task(room, body=refused), 0)
    sim.advance(10)
    assert (len(sim.ran()), JobHandle(job_id).status()) == (6, "failed")

    sim.send(sim.task(room), 0)
    [job] = sim.started()
    with pytest.raises(WaitedTooLong, match="32d"):
        job.postpone(RetryAfter("33 days"))
    assert room.status().paused_until is None


def test_a_breaker_holds_lets_one_through_and_reopens(sim):
    def flaky(works):
        assert works

    task = sim.task(WaitingRoom("api", concurrency=1, breaker=Breaker(failures=2, cooldown=10)), body=flaky)
    for works in (False, True, False, False, False, True, True, False, True):
        sim.send(task, works)
    sim.advance(25)
    assert sim.times() == [0, 0, 0, 0, 10, 20, 20, 20, 20]


def test_an_open_breaker_sends_back_taken_jobs_and_lets_only_one_probe_run(sim):
    task = sim.task(WaitingRoom("api", times=99, period=1, breaker=Breaker(failures=1, cooldown=10)))
    for number in range(4):
        sim.send(task, number)
    first, *rest = sim.taken()
    first.start()
    first.finish(error=OSError())
    assert not any(job.start(late=True) for job in rest)
    probes = []
    sim.advance(20, lambda: probes.extend(sim.started()))
    assert sim.ran() == [0, 1]
    probes[0].finish()
    sim.drain()
    assert sim.ran() == [0, 1, 2, 3]


def test_a_refund_goes_back_to_an_observed_count_only_if_it_was_taken_from_it(sim):
    room, task, earlier = reserving(sim, 500)
    earlier.inside(room.observe, remaining=3000, reset=50)
    sim.send(task, "later", None, 2000)
    [job] = sim.started()
    earlier.inside(room.settle, 0)
    job.inside(room.settle, 500)
    assert room.status().available == 2500
