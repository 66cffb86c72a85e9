"""A body that returned is a success, even if its worker had been taken for dead."""

import pytest

from later_plugins import Batch, BatchResults, WaitingRoom, Workflow, defer


def taken_for_dead(sim):
    [held] = sim.started()
    sim.advance(30, sim.tick)
    return held


def test_a_lost_job_succeeds_after_all(sim):
    job = defer(sim.call(sim.task(), 0))
    held = taken_for_dead(sim)
    assert job.status() == "failed"
    held.finish("late")
    assert (job.result(0), job.retry()) == ("late", False)


@pytest.mark.parametrize("limited", [False, True])
def test_a_job_that_was_about_to_run_again_does_not(sim, limited):
    room = WaitingRoom("api", concurrency=1)
    job = defer(sim.call(sim.task(*[room] * limited), 0).set(redelivers=True))
    taken_for_dead(sim).finish("late")
    sim.advance(100)
    assert (job.result(0), len(sim.starts)) == ("late", 1)
    assert (room.status().waiting, room.status().running) == (0, 0)


def test_a_job_that_was_cancelled_meanwhile_stays_cancelled(sim):
    job = defer(sim.call(sim.task(), 0).set(redelivers=True))
    held = taken_for_dead(sim)
    assert job.cancel()
    held.finish("late")
    assert job.status() == "cancelled"


@pytest.mark.parametrize("last", [False, True])
def test_its_batch_counts_a_success_in_place_of_the_failure(sim, last):
    with Batch(on_success=sim.call(sim.task(name="success"))) as batch:
        batch.add(sim.call(sim.task(), 0), key="member")
        if not last:
            taken_for_dead(sim).finish("late")
    if last:
        taken_for_dead(sim).finish("late")
    sim.drain()
    results = BatchResults(batch.id)
    assert (results.results(), results.errors()) == ({"member": "late"}, {})
    assert (results.status().succeeded, results.status().failed, results.status().done) == (1, 0, True)
    assert sim.ran("success") == [batch.id]


@pytest.mark.parametrize("cancelled", [False, True])
def test_it_lifts_the_stop_that_its_failure_caused_and_not_a_cancel(sim, cancelled):
    with Batch(on_success=sim.call(sim.task(name="success")), max_failures=None if cancelled else 0) as batch:
        batch.add(sim.call(sim.task(), 0))
    [held] = sim.started()
    if cancelled:
        batch.cancel()
    sim.advance(30, sim.tick)
    held.finish("late")
    sim.drain()
    assert sim.ran("success") == ([] if cancelled else [batch.id])


@pytest.mark.parametrize(("losses", "state"), [(1, "queued"), (5, "failed")])
def test_its_workflow_goes_on(sim, losses, state):
    task, workflow = sim.task(), Workflow("flow")
    workflow.step("a", sim.call(task, "a"))
    workflow.step("b", sim.call(task, "b"), after=["a"])
    run = workflow.start()
    held = [taken_for_dead(sim) for _ in range(losses)]
    assert run.status().states["a"] == state
    held[-1].finish("late")
    sim.drain()
    assert (run.status().states, run.status().done) == (dict.fromkeys("ab", "succeeded"), True)
    assert sim.ran() == ["a"] * losses + ["b"]
