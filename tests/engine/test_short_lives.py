"""Processes that each live for a moment still free dead workers' slots and forget idle keys."""

import pytest

from later_plugins import WaitingRoom, defer
from later_plugins.repair.store import repair_store


def test_ticks_that_are_far_apart_find_a_dead_worker(sim):
    task = sim.task(WaitingRoom("one", concurrency=1))
    dead, _ = (defer(sim.call(task, number)) for number in range(2))
    sim.started()
    for expected in ("running", "failed"):
        sim.clock.advance(60_000)
        sim.pump.beat()
        sim.drain()
        assert dead.status() == expected
    assert sim.ran() == [0, 1]


def test_a_worker_that_shows_itself_is_spared_after_each_gap(sim):
    job = defer(sim.call(sim.task(), 1))
    [running] = sim.started()
    for _ in range(3):
        sim.clock.advance(60_000)
        sim.tick()
        running.renew()
    assert job.status() == "running"


@pytest.mark.parametrize("more", [{}, {"concurrency": 2}])
def test_callers_remove_idle_keys(sim, more):
    room = WaitingRoom("web", times=5, period=1, key="user", **more)
    for user in [*range(70), "stays", "stays"]:
        sim.clock.advance(2_000 if user == "stays" else 0)
        with room.enter(key=user):
            pass
    assert sorted(scope for page in repair_store(sim.store).ids("scope") for scope in page) == ["web", "web:stays"]
