"""The job record on every store: copies, losses and the way out."""

import copy

import pytest

from later_plugins import JobFailed, JobHandle, JobNotFound, SerializationError, defer, waiting_room
from later_plugins.core.errors import Failure
from later_plugins.core.messages import Outcome
from later_plugins.jobs.attempts import Completion
from later_plugins.jobs.store import job_store
from later_plugins.runtime.attempt import commit, completion_of
from later_plugins.storage.opening import open_store
from tests.support.marks import on_real_stores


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


def test_a_job_that_its_host_would_redeliver_runs_again_but_not_for_ever(sim):
    job = defer(sim.call(sim.task(), 0).set(redelivers=True))
    sim.advance(300, sim.started)
    assert sim.times() == [0, 30, 60, 90, 120]
    with pytest.raises(JobFailed, match="5 times"):
        job.result(0)


def test_a_job_that_keeps_killing_its_process_is_given_up_though_its_host_would_go_on(sim):
    job, killed = defer(sim.call(sim.task(), 0)), Outcome("returned", failure=Failure("WorkerLostError", "killed"))
    for held in iter(sim.take, None):
        assert held.start()
        commit(sim.store, sim, completion_of(held.ticket, held.token, killed))
    assert len(sim.starts) == 5
    with pytest.raises(JobFailed, match="WorkerLostError"):
        job.result(0)


def test_a_job_whose_worker_dies_is_lost_and_a_late_failure_changes_nothing(sim):
    job = defer(sim.call(sim.task(), 0))
    [stale] = sim.started()
    sim.advance(30)
    stale.finish(error=ValueError("late"))
    with pytest.raises(JobFailed) as raised:
        job.result(0)
    assert raised.value.failure.type == "Lost"


@on_real_stores
def test_a_history_keeps_its_first_line_and_its_latest(sim):
    job = defer(sim.call(sim.task(waiting_room(times=999, period=1)), 0), delay=1)
    sim.advance(1, sim.tick)
    for _ in range(40):
        sim.started()[0].retry_in_store()
    sim.drain()
    first, *rest = job.history()
    assert (first.state, first.attempt, len(rest)) == ("scheduled", 0, 49)
    assert [(entry.state, entry.attempt) for entry in rest[-3:]] == [
        ("waiting", 40),
        ("running", 40),
        ("succeeded", 40),
    ]


@pytest.mark.parametrize("limited", [False, True])
def test_an_ended_job_keeps_its_arguments_only_if_it_can_be_run_again(sim, limited):
    task = sim.task(*[waiting_room(times=99, period=1)] * limited, body=lambda name: 1 / (name != "failed"))
    names = ["succeeded", "failed", "cancelled", "expired", "replaced"]
    jobs = {name: defer(sim.call(task, name), delay=1, key=name, deadline=20) for name in names}
    defer(sim.call(task, "successor"), delay=1, key="replaced")
    jobs["cancelled"].cancel()
    job_store(sim.store).end(jobs["expired"].id, "expired")
    sim.advance(1)
    kept = {stored.job.id for stored in job_store(sim.store).scan(payloads=True) if stored.payload}
    assert {name for name, job in jobs.items() if job.id in kept} == {"failed", "expired"}
    assert jobs["expired"].retry()
    sim.drain()
    assert sim.ran()[-1] == "expired"


def test_a_job_that_is_cancelled_in_its_room_drops_its_arguments_once_its_host_is_told(sim):
    job_id = sim.send(sim.task(waiting_room(times=1, period=1)), 0)
    sim.park()
    JobHandle(job_id).cancel()
    sim.advance(100)
    assert sim.notices == [(job_id, "cancelled")]
    assert [stored.payload for stored in job_store(sim.store).scan(payloads=True)] == [None]


def test_a_stale_worker_cannot_overwrite_a_newer_attempt(sim):
    job, attempts = defer(sim.call(sim.task(), 0).set(redelivers=True)), []
    sim.advance(30, lambda: attempts.extend(sim.started()))
    stale, newer = attempts
    stale.finish("stale")
    newer.finish("newer")
    assert job.result(0) == "newer"


def test_a_job_that_was_called_lost_runs_if_its_worker_says_that_it_never_began(sim):
    job = defer(sim.call(sim.task(waiting_room(times=9, period=1)), "kept"))
    cut_off = sim.take()
    sim.advance(60)
    assert job.status() == "failed"
    assert job_store(sim.store).finish(Completion.unbegun(job.id, cut_off.token)).result
    sim.drain()
    assert job.result(0) == "kept"


def test_after_an_outage_live_workers_get_time_to_renew(sim):
    job = defer(sim.call(sim.task(), 0))
    [running] = sim.started()
    sim.clock.advance(600_000)
    sim.tick()
    running.renew()
    sim.advance(20)
    assert job.status() == "running"


def test_a_pump_never_gets_another_brokers_jobs(sim):
    defer(sim.call(sim.task(), 0), delay=1)
    sim.clock.advance(1000)
    assert job_store(sim.store).tick("another", budget=10, sleep=1000).outgoing == []
    sim.drain()
    assert sim.ran() == [0]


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
