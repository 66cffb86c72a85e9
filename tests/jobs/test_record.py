"""The job record on every store: copies, losses and the way out."""

import copy

import pytest

from later_plugins import JobFailed, JobHandle, JobNotFound, SerializationError, defer, waiting_room
from later_plugins.core.errors import Failure
from later_plugins.core.messages import Outcome, Ticket
from later_plugins.jobs.store import job_store
from later_plugins.runtime.arrival import WrongStore
from later_plugins.runtime.attempt import commit
from later_plugins.storage.opening import open_store


def states(job):
    return [entry.state for entry in job.history()]


def test_a_job_goes_through_its_states_and_then_expires(sim):
    job = defer(sim.call(sim.task(), [1, {}]), delay=5)
    sim.advance(5)
    assert (states(job), job.result(0)) == (["scheduled", "queued", "running", "succeeded"], [1, {}])
    sim.clock.advance(86_400_000)
    with pytest.raises(JobNotFound, match="no job"):
        job.status()


def test_a_message_delivered_twice_runs_once(sim):
    defer(sim.call(sim.task(), "once"))
    [message] = sim.queue
    first, during, after = (sim.receive(copy.copy(message)) for _ in range(3))
    assert (first.start(), during.start()) == (True, False)
    first.finish()
    assert not after.start()


def test_a_parked_message_that_the_broker_redelivers_is_parked_once(sim):
    task = sim.task(waiting_room(times=1, period=10))
    sim.send(task, "first")
    sim.send(task, "parked", id="same")
    sim.drain()
    sim.send(task, "parked", id="same", redelivered=True)
    sim.advance(30)
    assert sim.ran() == ["first", "parked"]


def test_jobs_that_a_sender_gives_one_id_all_run(sim):
    task = sim.task(waiting_room(times=1, period=10))
    for number in range(3):
        sim.send(task, number, id="same")
    sim.advance(30)
    sim.send(task, 3, id="same")
    sim.advance(0)
    assert sim.ran() == [0, 1, 2, 3]


def test_a_job_whose_worker_dies_is_lost_and_a_late_word_changes_nothing(sim):
    job = defer(sim.call(sim.task(), 0))
    [stale] = sim.started()
    sim.advance(30)
    stale.finish("late")
    with pytest.raises(JobFailed) as raised:
        job.result(0)
    assert raised.value.failure.type == "Lost"


def test_a_job_that_its_host_would_redeliver_runs_again_but_not_for_ever(sim):
    job = defer(sim.call(sim.task(), 0).set(redelivers=True))
    sim.advance(300, sim.started)
    assert sim.times() == [0, 30, 60, 90, 120]
    with pytest.raises(JobFailed, match="5 times"):
        job.result(0)


def test_a_job_that_keeps_killing_its_process_is_given_up_though_its_host_would_go_on(sim):
    job = defer(sim.call(sim.task(), 0))
    [message] = sim.queue
    while (held := sim.receive(message)).start():
        commit(sim, message.ticket, held.token, Outcome("returned", failure=Failure("WorkerLostError", "killed")))
    assert len(sim.starts) == 5
    with pytest.raises(JobFailed, match="WorkerLostError"):
        job.result(0)


def test_a_stale_worker_cannot_overwrite_a_newer_attempt(sim):
    job, attempts = defer(sim.call(sim.task(), 0).set(redelivers=True)), []
    sim.advance(30, lambda: attempts.extend(sim.started()))
    stale, newer = attempts
    stale.finish("stale")
    newer.finish("newer")
    assert job.result(0) == "newer"


def test_after_an_outage_live_workers_get_time_to_renew(sim):
    job = defer(sim.call(sim.task(), 0))
    [running] = sim.started()
    sim.clock.advance(600_000)
    sim.tick()
    running.renew()
    sim.advance(20)
    assert job.status() == "running"


def test_a_job_that_the_broker_lost_is_published_again_once_its_queue_has_drained(sim):
    task = sim.task()
    job = defer(sim.call(task, "lost"))
    sim.queue.clear()
    sim.send(task, "in the way")
    sim.advance(200, sim.tick)
    assert len(sim.queue) == 1
    sim.advance(60)
    assert (sim.ran(), job.status()) == (["in the way", "lost"], "succeeded")


def test_an_audit_is_told_when_a_job_was_last_published(sim, monkeypatch):
    asked, audit = [], sim.audit
    monkeypatch.setattr(sim, "audit", lambda queue, jobs: asked.extend(jobs) or audit(queue, jobs))
    defer(sim.call(sim.task()), delay=5)
    sim.advance("2m", each=sim.tick)
    assert {job.published for job in asked} == {sim.began + 5_000}
    sim.queue.clear()
    sim.advance("5m", each=sim.tick)
    assert asked[-1].published > sim.began + 120_000


def test_a_job_that_a_live_worker_holds_is_not_published_again(sim):
    defer(sim.call(sim.task(), 0))
    [held] = sim.take()
    sim.advance(300, lambda: (held.renew(), sim.tick()))
    assert sim.queue == []


def test_a_job_survives_a_broker_that_is_down_and_a_pump_that_dies(sim, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sim, "publish", lambda jobs: 1 / 0)
        defer(sim.call(sim.task(), "refused"))
    defer(sim.call(sim.task(), "claimed"), delay=0.5)
    sim.clock.advance(500)
    assert len(job_store(sim.store).tick("sim", budget=10, sleep=1000).outgoing) == 1
    sim.advance(31)
    assert (sim.ran(), sim.times()) == (["refused", "claimed"], [1, 30.5])


def test_a_pump_never_gets_another_brokers_jobs(sim):
    defer(sim.call(sim.task(), 0), delay=1)
    sim.clock.advance(1000)
    assert job_store(sim.store).tick("another", budget=10, sleep=1000).outgoing == []
    sim.drain()
    assert sim.ran() == [0]


def test_a_message_of_another_store_is_refused_by_name(sim):
    sim.send(sim.task(), 0, id="x", ticket=Ticket("elsewhere", "x", 0, ""))
    with pytest.raises(WrongStore, match="sent through the store elsewhere"):
        sim.drain()


@pytest.mark.parametrize("store", ["redis"], indirect=True)
def test_a_sender_that_outlives_a_wipe_of_redis_uses_its_new_id(sim):
    sim.store.client.flushdb()
    new_id = open_store(sim.store.client).id
    defer(sim.call(sim.task(), 0))
    sim.store.client.hset("{later}:meta", "id", "newer still")
    defer(sim.call("task0", 1))
    assert [sent.ticket.store for sent in sim.queue] == [new_id, "newer still"]


def test_a_cancelled_job_stays_cancelled_however_late_its_message_comes(sim):
    job = defer(sim.call(sim.task(), 0))
    assert job.cancel()
    sim.clock.advance(10 * 86_400_000)
    sim.drain()
    assert sim.ran() == []


def test_a_failed_job_can_be_run_again_and_keeps_its_history(sim):
    results = iter([ZeroDivisionError(), None])
    job = defer(sim.call(sim.task(), "again"))
    for error in results:
        [attempt] = sim.started()
        attempt.finish("fine", error=error)
        assert job.retry() == bool(error)
    assert states(job) == ["queued", "running", "failed", "queued", "running", "succeeded"]
    assert job.result(0) == "fine"


def test_a_result_that_is_not_json_is_an_error_to_read_and_not_a_failure(sim):
    job = defer(sim.call(sim.task(body=lambda _: {"when": object()}), 0))
    sim.drain()
    assert job.status() == "succeeded"
    with pytest.raises(SerializationError, match=r"result\['when'\]"):
        job.result(0)


def test_records_and_workers_can_be_listed(sim):
    task = sim.task()
    ids = {defer(sim.call(task, number), delay=number).id for number in range(3)}
    sim.drain()
    assert {stored.job.id for stored in job_store(sim.store).scan()} == ids
    assert [(worker.name, worker.routes) for worker in job_store(sim.store).workers()] == [("sim", ["sim|default"])]
    assert JobHandle.find(key="none") is None
