"""``adaptive=True`` against providers that state no limit."""

import os

import pytest

from later_plugins import ConfigurationError, RetryAfter, WaitingRoom
from later_plugins.rooms import decorating

from .traffic import Bucket, Fixed, Sliding, Traffic

SEEDS = range(int(os.environ.get("ADAPTIVE_SEEDS", 1)))
on_sqlite = pytest.mark.parametrize("store", ["sqlite"], indirect=True)
on_redis = pytest.mark.parametrize("store", ["redis"], indirect=True)
on_both = pytest.mark.parametrize("store", ["redis", "sqlite"], indirect=True)


def assert_settled(traffic, seconds):
    accepted, refused = traffic.run(seconds)
    assert accepted >= 0.85 * seconds * 1000 * traffic.provider.size / traffic.provider.period
    assert refused < 0.02


def ceiling(rate="200/s", **options):
    return WaitingRoom("legacy", rate=rate, adaptive=True, **options)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    ("store", "kind", "retry_after"),
    [
        ("redis", Bucket, False),
        ("redis", Fixed, True),
        ("redis", Sliding, False),
        ("sqlite", Bucket, True),
        ("sqlite", Fixed, False),
    ],
    indirect=["store"],
)
def test_it_settles_just_below_a_limit_far_under_the_ceiling(sim, kind, retry_after, seed):
    traffic = Traffic(sim, ceiling(), kind(10, 4_000), latency=2_000, retry_after=retry_after, seed=seed)
    traffic.run(80)
    assert_settled(traffic, 200)
    assert sum(bool(wait) for *_, wait in traffic.calls) < 65


@on_redis
@pytest.mark.parametrize("seed", SEEDS)
def test_it_follows_a_limit_that_halves_and_doubles(sim, seed):
    traffic = Traffic(sim, ceiling(), Sliding(10, 10_000), seed=seed)
    traffic.run(200)
    traffic.provider.size = 5
    traffic.run(200)
    assert_settled(traffic, 400)
    traffic.provider.size = 10
    traffic.run(250)
    assert traffic.run(100)[0] >= 85
    traffic.run(150)
    assert_settled(traffic, 400)


@on_redis
@pytest.mark.parametrize("seed", SEEDS)
def test_it_settles_where_each_refusal_costs_a_whole_window(sim, seed):
    traffic = Traffic(sim, ceiling(), Sliding(10, 1_000), seed=seed)
    traffic.run(40)
    assert_settled(traffic, 80)


@on_redis
@pytest.mark.parametrize("size", [9, 50])
def test_it_never_passes_the_ceiling_and_comes_close_to_a_limit_near_it(sim, size):
    traffic = Traffic(sim, ceiling("10/5s"), Sliding(9, 5_000))
    traffic.run(60)
    traffic.provider.size = size
    accepted, refused = traffic.run(200)
    assert accepted >= 0.85 * 40 * min(size, 10)
    assert refused < 0.02
    starts = [time for time, _ in sim.starts]
    assert all(later - earlier >= 5_000 for earlier, later in zip(starts, starts[10:], strict=False))


@on_sqlite
def test_a_large_bucket_of_tokens_is_found_with_few_refusals(sim):
    room = ceiling("800,000/m", cost="cost")
    traffic = Traffic(sim, room, Bucket(200_000, 60_000), latency=2_500, retry_after=False, costs=range(250, 1750))
    accepted, refused = traffic.run(140)
    assert accepted >= 0.9 * (200_000 + 200_000 * 140 / 60)
    assert refused < 0.05


def refuse_once(sim, task, key=None, wait=4):
    for number in range(9):
        sim.send(task, number, key)
    *accepted, refused = sim.started()
    for job in accepted:
        job.finish()
    refused.postpone(RetryAfter(wait))


def test_each_key_learns_for_itself_and_remembers_over_a_deploy_but_not_for_ever(sim):
    room = ceiling(key="key")
    refuse_once(sim, sim.task(room, name="call"), "slow")
    sim.advance(5)
    learned = room.status(key="slow").learned
    assert learned
    assert room.status(key="other").learned is None

    sim.clock.advance(86_400_000)
    decorating.named_rooms.clear()
    room = ceiling(key="key", concurrency=50)
    task = sim.task(room, name="call")
    sim.tick()
    assert room.status(key="slow").learned == learned
    for key in ["slow", "other"] * 5:
        sim.send(task, key, key)
    sim.starts.clear()
    sim.drain()
    assert sorted(sim.ran()) == [*["other"] * 5, "slow"]
    assert room.status(key="slow").cause == "limit"

    sim.advance(10)
    sim.clock.advance(8 * 86_400_000)
    sim.advance(1)
    assert room.status(key="slow").learned is None


def test_reset_limit_forgets_what_was_learned(sim):
    room = ceiling()
    refuse_once(sim, sim.task(room))
    assert room.status().learned
    room.reset_limit()
    assert room.status().learned is None


def test_with_no_wait_named_the_adaptive_room_picks_a_short_one_for_all_of_the_jobs_rooms(sim):
    refuse_once(sim, sim.task(ceiling(), WaitingRoom("beside", rate="100/s")), wait=None)
    sim.advance(1)
    assert sim.ran().count(8) == 2


@on_both
def test_starts_that_are_made_again_do_not_slow_the_pace_or_raise_it(sim):
    room = ceiling()
    task = sim.task(room)
    refuse_once(sim, task)
    sim.advance(5)
    sim.send(task, "late")
    job = sim.take()
    learned = room.status().learned
    sim.clock.advance(15)
    assert job.start(late=True)
    assert room.status().learned == learned


@pytest.mark.parametrize("options", [{"concurrency": 3, "adaptive": True}, {"rate": "5/s", "adaptive": "yes"}])
def test_it_needs_a_ceiling_and_a_plain_yes(options):
    with pytest.raises(ConfigurationError, match="adaptive="):
        WaitingRoom(**options)
