"""What the store has its host told, and when."""

import pytest

from later_plugins import Batch, BatchResults, JobHandle, defer
from later_plugins.jobs.attempts import Completion
from later_plugins.jobs.store import job_store


def lose(sim):
    [held] = sim.started()
    sim.advance(30, sim.tick)
    return held


def test_a_lost_job_is_announced_once(sim):
    job = defer(sim.call(sim.task()))
    lose(sim)
    sim.advance(300)
    assert sim.notices == [(job.id, "failed")]


def test_a_success_that_comes_first_leaves_nothing_to_announce(sim):
    defer(sim.call(sim.task()))
    lose(sim).finish("late")
    sim.advance(300)
    assert sim.notices == []


def test_a_late_retry_has_the_loss_announced_again(sim):
    job = defer(sim.call(sim.task()))
    held = lose(sim)
    sim.drain()
    held.retry_in_store()
    sim.drain()
    assert (job.status(), sim.notices) == ("failed", [(job.id, "failed")] * 2)


def test_an_ending_is_offered_again_if_its_worker_dies(sim):
    job = defer(sim.call(sim.task()))
    lose(sim)
    assert [taken.job.state for taken in sim.taker.take(sim.queues)] == ["failed"]
    sim.advance(100)
    assert sim.notices == [(job.id, "failed")]


def test_a_slow_confirmation_does_not_touch_a_rerun(sim):
    job = defer(sim.call(sim.task()))
    lose(sim)
    assert job.retry()
    lose(sim)
    job_store(sim.store).finish(Completion(job.id, "", "announced", attempt=0))
    sim.drain()
    assert sim.notices == [(job.id, "failed")]


def test_a_debounce_announces_none_of_the_jobs_that_it_replaces(sim):
    task = sim.task()
    jobs = [defer(sim.call(task, number), key="sync", delay=5) for number in range(3)]
    jobs[-1].cancel()
    sim.advance(10)
    assert sim.notices == [(jobs[-1].id, "cancelled")]


@pytest.mark.parametrize(("value", "state"), [([1], "succeeded"), ({1}, "failed")])
def test_a_members_status_is_what_its_batch_counts(sim, value, state):
    with Batch() as batch:
        member = batch.add(sim.call(sim.task(body=lambda: value)))
    sim.drain()
    assert (JobHandle(member).status(), getattr(BatchResults(batch.id).status(), state)) == (state, 1)
