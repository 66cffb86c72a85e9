"""However many large jobs are due, one step handles about one of them."""

import pytest

from later_plugins import Batch, BatchResults, Schedule, Stream, WaitingRoom, Workflow, defer
from later_plugins.batches.store import batch_store
from later_plugins.jobs.attempts import Completion
from later_plugins.jobs.store import job_store
from later_plugins.streams import subscriptions

pytestmark = pytest.mark.parametrize("store", ["redis", "sqlite"], indirect=True)
LARGE = "x" * 1_100_000


@pytest.fixture
def task(sim):
    return sim.task(body=lambda text, *_: len(text))


def count(sim, state):
    return sum(stored.job.state == state for stored in job_store(sim.store).scan())


def test_jobs_that_fall_due_together_are_published_one_by_one(sim, task):
    jobs = [defer(sim.call(task, LARGE), delay=1) for _ in range(3)]
    assert [LARGE in stored.payload for stored in job_store(sim.store).scan(payloads=True)] == [True] * 3
    sim.clock.advance(1_000)
    assert sim.pump.tick() == 0
    assert len(sim.queue) == 1
    sim.drain()
    assert [job.result() for job in jobs] == [len(LARGE)] * 3


def test_members_are_taken_and_retried_one_by_one(sim):
    outcomes = iter([0, 0, 0, 1, 1, 1])
    task = sim.task(WaitingRoom("api", concurrency=9), body=lambda text: len(text) // next(outcomes))
    with Batch() as batch:
        batch.extend([sim.call(task, LARGE)] * 3)
    assert len(sim.take_stored(9)) == 1
    sim.advance(60)
    assert BatchResults(batch.id).status().failed == 3
    assert batch_store(sim.store).change(batch.id, "retry").result["more"]
    assert count(sim, "waiting") == 1
    sim.tick()
    assert count(sim, "waiting") == 3


def test_a_cancel_sweep_deletes_one_payload_a_step(sim):
    task = sim.task(WaitingRoom("api", concurrency=1))
    with Batch() as batch:
        batch.extend([sim.call(task, LARGE)] * 3)
    batch_store(sim.store).change(batch.id, "cancel")
    assert count(sim, "cancelled") == 1
    sim.tick()
    assert BatchResults(batch.id).status().done


def test_completions_of_large_members_each_get_a_step(sim, monkeypatch):
    task = sim.task(WaitingRoom("api", concurrency=9))
    with Batch() as batch:
        batch.extend([sim.call(task, LARGE)] * 3)
    failure = '{"type": "ValueError", "message": "no"}'
    completions = [Completion(job.id, job.token, "failed", failure=failure) for job in sim.started()]
    defer(sim.call(task, "next"))
    jobs, steps = job_store(sim.store), []
    one_step = jobs._take
    monkeypatch.setattr(jobs, "_take", lambda *given: steps.append(1) or one_step(*given))
    sim.take_stored(completions=completions)
    assert (len(steps), BatchResults(batch.id).status().failed) == (3, 3)
    sim.drain()
    assert sim.ran()[-1] == "next"


def test_a_retried_job_is_run_again_from_its_first_arguments(sim):
    task = sim.task(WaitingRoom("api", concurrency=1))
    job = defer(sim.call(task, LARGE))
    [running] = sim.started()
    small = {"payload": sim.serialize(sim.call(task, "small"), job.id).payload}
    job_store(sim.store).finish(Completion(job.id, running.token, "retrying", next=small))
    [running] = sim.started()
    running.finish(error=ValueError())
    job.retry()
    sim.started()
    assert list(map(len, sim.ran())) == [len(LARGE), 5, len(LARGE)]


def test_missed_runs_of_schedules_are_launched_one_by_one(sim, task):
    for name in "ab":
        Schedule.create(name, "20s", sim.call(task, LARGE), missed="all", overlap=True)
    sim.clock.advance(60_000)
    sim.pump.tick()
    assert count(sim, "queued") == 1
    sim.drain()
    assert len(sim.ran()) == 6


def test_a_workflows_steps_are_launched_one_by_one(sim, task):
    workflow = Workflow("flow", keep=1)
    root = workflow.step("root", sim.call(task, ""))
    for name in "abc":
        workflow.step(name, sim.call(task, LARGE), after=root)
    run = workflow.start()
    sim.take().run()
    assert count(sim, "queued") == 1
    sim.drain()
    assert run.status().state == "succeeded"


def test_events_become_large_jobs_one_by_one(sim, monkeypatch):
    monkeypatch.setattr(subscriptions, "declared", {})
    stream = Stream("orders")
    stream.subscribe(sim.call(sim.task(body=lambda event, text: None), LARGE), group="billing")
    stream.publish_many([("placed", number) for number in range(3)])
    sim.pump.tick()
    assert len(sim.queue) == 1
    sim.drain()
    assert len(sim.starts) == 3
