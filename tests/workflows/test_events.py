from datetime import timedelta

import pytest

from later_plugins import emit
from later_plugins.core.times import to_datetime
from tests.workflows.conftest import on_real_stores


@pytest.fixture
def run(flows):
    return flows.of(build="", ship={"after": "build", "wait_for": " approved ", "deadline": "1m"}, tell="ship").start()


def test_a_step_waits_for_the_event_of_its_own_type_and_run(sim, flows, run):
    sim.drain()
    emit("approved")
    emit("approved", correlation_id="another run")
    emit("rejected", correlation_id=run.id)
    sim.drain()
    assert run.status().states == {"build": "succeeded", "ship": "awaiting", "tell": "pending"}
    emit("approved", {"by": "ada", "notes": []}, correlation_id=run.id)
    sim.drain()
    assert run.status().state == "succeeded"
    assert flows.seen["ship"].event.data == {"by": "ada", "notes": []}


def test_an_early_event_is_kept_and_a_second_changes_nothing(sim, flows, run):
    emit("approved", {"n": 1}, correlation_id=run.id)
    emit("approved", {"n": 2}, correlation_id=run.id)
    assert run.status().states["ship"] == "pending"
    sim.drain()
    emit("approved", {"n": 3}, correlation_id=run.id)
    sim.drain()
    assert (sim.ran(), flows.seen["ship"].event.data) == (["build", "ship", "tell"], {"n": 1})


def test_a_deadline_ends_the_wait_and_a_retry_waits_afresh(sim, run):
    sim.advance("59s")
    assert run.status().steps["ship"].deadline == to_datetime(sim.began) + timedelta(minutes=1)
    assert run.status().state == "running"
    sim.advance("1s")
    status = run.status()
    assert (status.state, status.states["ship"], status.steps["tell"].cause) == ("failed", "expired", "ship")
    assert "approved did not come" in run.errors()["ship"].message

    run.retry()
    sim.advance("59s")
    assert run.status().states["ship"] == "awaiting"
    emit("approved", correlation_id=run.id)
    sim.drain()
    assert run.status().state == "succeeded"


@pytest.mark.parametrize("noticed", [True, False])
def test_an_event_after_the_deadline_starts_nothing_until_a_retry(sim, run, noticed):
    sim.drain()
    sim.clock.advance(60_000)
    if noticed:
        sim.tick()
    emit("approved", correlation_id=run.id)
    sim.drain()
    assert run.status().states["ship"] == "expired"
    run.retry()
    sim.drain()
    assert run.status().state == "succeeded"


def test_a_step_that_failed_after_its_event_does_not_need_another(sim, flows, run):
    flows.broken = {"ship"}
    emit("approved", correlation_id=run.id)
    sim.drain()
    flows.broken = set()
    run.retry()
    sim.drain()
    assert sim.ran() == ["build", "ship", "ship", "tell"]


def test_an_event_does_not_wake_a_cancelled_run(sim, run):
    sim.drain()
    run.cancel()
    emit("approved", correlation_id=run.id)
    sim.advance("2m")
    assert (sim.ran(), run.status().states["ship"]) == (["build"], "cancelled")


@pytest.mark.parametrize(("delays", "starts"), [([30], [30]), ([30, 10, 20], [10]), ([90], [])])
def test_a_delayed_event_counts_when_it_comes_due(sim, run, delays, starts):
    sim.drain()
    for delay in delays:
        emit("approved", correlation_id=run.id, delay=delay)
    sim.advance("2m")
    assert sim.times()[1:2] == starts


def test_an_event_does_not_cut_a_delay_short(sim, flows):
    run = flows.of(a={"wait_for": "go", "delay": "30s"}).start()
    sim.advance("10s")
    emit("go", correlation_id=run.id)
    sim.advance("30s")
    assert sim.times() == [30]


def test_a_deadline_that_is_a_time_does_not_bind_a_retry_after_it(sim, flows):
    run = flows.of(a={"wait_for": "go", "deadline": to_datetime(sim.began + 10_000)}).start()
    sim.advance("10s")
    assert run.status().state == "failed"
    run.retry()
    sim.advance("1m")
    assert run.status().states == {"a": "awaiting"}


@on_real_stores
def test_one_event_wakes_every_step_that_waits_for_it(sim, flows):
    run = flows.fan(110, wait_for="go").start()
    sim.drain()
    emit("go", correlation_id=run.id)
    sim.drain()
    assert (run.status().state, len(sim.ran())) == ("succeeded", 112)
