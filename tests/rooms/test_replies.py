"""Counts that come late and out of order, while other calls are in flight."""

import pytest

from later_plugins import WaitingRoom
from later_plugins.jobs.running import running
from later_plugins.rooms.store import room_store

from .traffic import Bucket, Fixed, Traffic


def tell(job, **said):
    turn = job.inside(running.get)
    amounts = {name: said[name] * 1000 for name in ("size", "remaining") if name in said}
    room_store(turn.store).report(turn.id, turn.token, [said | amounts | {"need": turn.needs[0]}])


def start(sim, task, count, key=None, cost=1):
    for number in range(count):
        sim.send(task, number, key, cost)
    return sim.started()


@pytest.mark.parametrize(
    ("store", "size", "period", "latency", "costs"),
    [
        ("redis", 60, 10_000, 800, [1]),
        ("sqlite", 6_000, 10_000, 1_500, [20, 100, 300]),
        ("redis", 10, 1_000, 2_000, [1]),
    ],
    indirect=["store"],
)
def test_a_bucket_is_used_to_the_full_with_no_stall_and_no_refusal(sim, size, period, latency, costs):
    room = WaitingRoom("llm", times=size, period=period / 1000, cost="cost", provider="openai")
    traffic = Traffic(sim, room, Bucket(size, period), latency=latency, counts=True, costs=costs, slots=50)
    assert traffic.run(10)[1] == 0
    for _ in range(4):
        accepted, refused = traffic.run(6)
        assert accepted >= 0.9 * size * 6_000 / period
        assert refused == 0


@pytest.mark.parametrize("store", ["redis"], indirect=True)
def test_room_is_left_for_another_client_of_the_same_bucket(sim):
    bucket = Bucket(100, 10_000)
    traffic = Traffic(sim, WaitingRoom("llm", rate="100/10s", provider="openai"), bucket, counts=True)

    def other_client():
        bucket.wait(sim.clock.now)
        traffic.at(250, other_client)

    other_client()
    traffic.run(20)
    accepted, refused = traffic.run(40)
    assert accepted >= 0.95 * 6 * 40
    assert refused < 0.01


@pytest.mark.parametrize("store", ["redis", "sqlite"], indirect=True)
def test_a_window_is_used_to_its_last_call_and_no_further(sim):
    traffic = Traffic(sim, WaitingRoom("api", rate="600/10s"), Fixed(60, 10_000), counts=True, slots=20)
    traffic.run(10)
    assert traffic.run(20) == (120, 0)


def test_a_late_count_does_not_cover_the_calls_made_since(sim):
    task = sim.task(WaitingRoom("api", rate="1000/m"))
    [slow] = start(sim, task, 1)
    sim.clock.advance(1_000)
    for job in start(sim, task, 6):
        job.finish()
    tell(slow, remaining=10, reset=30_000)
    assert len(start(sim, task, 10)) == 4


def test_a_plan_holds_one_key_below_the_definition_and_follows_an_upgrade(sim):
    room = WaitingRoom("api", rate="10/m", key="key")
    task = sim.task(room)
    [first] = start(sim, task, 1, "small")
    tell(first, size=3)
    _, third = start(sim, task, 20, "small")
    assert room.status(key="small").cause == "provider"
    assert len(start(sim, task, 10, "other")) == 10
    tell(third, size=500)
    assert len(sim.started()) == 7


def test_an_older_reply_does_not_undo_an_upgrade(sim):
    room = WaitingRoom("api", rate="100/m")
    older, newer = start(sim, sim.task(room), 2)
    tell(newer, size=50, remaining=48, period=60_000, refills=True)
    upgraded = room.status().reported
    tell(older, size=5, remaining=4, period=60_000, refills=True)
    assert room.status().reported == upgraded
    assert "50" in upgraded


@pytest.mark.parametrize("refills", [False, True])
def test_a_job_that_costs_more_than_the_plan_goes_alone_and_does_not_fail(sim, refills):
    task = sim.task(WaitingRoom("api", rate="100/10s", cost="cost"))
    [first] = start(sim, task, 1)
    tell(first, size=5, remaining=4, period=10_000, refills=refills)
    first.finish()
    assert start(sim, task, 1, cost=20) == []
    sim.advance(10)
    assert sim.times() == [0, 2 if refills else 10]


def test_a_generous_plan_never_loosens_the_definition(sim):
    task = sim.task(WaitingRoom("llm", rate="3/m", provider="openai"))
    tell(start(sim, task, 9)[0], size=5_000, remaining=4_999, reset=12, refills=True)
    sim.advance(20)
    assert len(sim.ran()) == 3
