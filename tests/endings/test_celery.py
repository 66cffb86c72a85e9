"""Celery hears of every ending."""

import threading
from contextlib import contextmanager
from uuid import uuid4

import celery
import pytest
from celery.events.state import State
from celery.exceptions import ChordError

from later_celery import Batch, BatchResults, JobAborted, call, defer
from later_plugins.jobs.drafting import draft
from later_plugins.jobs.store import job_store
from tests.engine.test_damage import spoil
from tests.support.rig import Rig
from tests.support.waiting import wait_until

pytestmark = pytest.mark.filterwarnings("ignore:no worker or pump")


@contextmanager
def monitor(app):
    """What Flower would show."""
    state, listening = State(), threading.Event()
    with app.connection_for_read() as connection:
        receiver = app.events.Receiver(connection, handlers={"*": state.event})
        receiver.on_consume_ready = lambda *_, **__: listening.set()
        thread = threading.Thread(target=receiver.capture, kwargs={"wakeup": False})
        thread.start()
        assert listening.wait(30)
        try:
            yield lambda job_id: getattr(state.tasks.get(job_id), "state", None)
        finally:
            receiver.should_stop = True
            thread.join()


@pytest.fixture(scope="module", params=["celery-redis-redis", "celery-sqlite-sqlite"])
def fleet(request):
    with Rig(request, request.param, app="tests.endings.app") as rig, monitor(rig.jobs.app) as rig.shown:
        rig.main = rig.worker("-E")
        yield rig


@pytest.fixture
def rig(fleet):
    with fleet.active():
        yield fleet


def wait_for(rig, job_id, state):
    result = rig.jobs.app.AsyncResult(job_id)
    wait_until(lambda: (result.state, rig.shown(job_id)) == (state, state), 60, f"{job_id} to be {state}")
    wait_until(lambda: not ((found := job_store(rig.store).read(job_id)) and found.job.unannounced), 60, "its record")
    return result


def assert_failed(rig, job_id, text, hooks=("callback", "on_failure")):
    result = wait_for(rig, job_id, "FAILURE")
    assert text in str(result.result)
    for hook in hooks:
        [heard] = rig.notes(hook, 1, value=job_id)
        assert text in heard["error"]
        assert heard["pid"] != rig.main.pid
    assert len(rig.notes("failure signal", 1, value=job_id)) == 1
    rig.wait_for_state(job_id, "failed")
    return result


def test_a_job_of_which_nothing_is_left_fails_and_raises_an_alert(rig):
    """It comes before the other losses, since a sixth alert would be held back for the rest of the minute."""
    rig.jobs.hourly_room.pause("1h", key=(key := uuid4().hex))
    result = rig.send("hourly", key)
    rig.wait_for_state(result.id, "waiting")
    if rig.store.kind == "sqlite":
        spoil(rig.store, "job", result.id)
    else:
        assert rig.store.client.delete(f"{rig.store.prefix}job:{result.id}")
    rig.jobs.hourly_room.resume(key=key)
    wait_until(result.failed, 60, "its result")
    assert "Damaged" in str(result.result)
    rig.main.wait_for_log(f"job {result.id} was lost: Damaged")


def test_lost_jobs_fail_with_their_chords_and_a_late_success_counts(rig):
    jobs, names = rig.jobs, [uuid4().hex for _ in range(3)]
    doomed = rig.worker("-E", "-c", "3", queues=["doomed"])
    alone = jobs.held.apply_async([names[0]], queue="doomed", link_error=jobs.errback.s())
    chord = celery.chord([jobs.held.s(names[1]).set(queue="doomed"), jobs.echo.s()])(jobs.echo.s())
    with Batch() as batch:
        member = batch.add(rig.call("held", names[2]).set(queue="doomed"))
    for name in names:
        rig.notes("held", 1, value=name)
    rig.freeze(doomed)
    jobs.app.control.add_consumer("doomed", destination=["w0@rig"])

    assert isinstance(assert_failed(rig, alone.id, "Lost: its worker died").result, JobAborted)
    assert_failed(rig, member, "Lost", hooks=["on_failure"])
    assert BatchResults(batch.id).status().failed == 1
    wait_until(chord.ready, 60, "the chord")
    assert isinstance(chord.result, ChordError)

    rig.release(names[0]), rig.release(names[1]), rig.release(names[2])
    doomed.resume()
    rig.wait_for_state(member, "succeeded")
    assert wait_for(rig, member, "SUCCESS").result == names[2]
    assert BatchResults(batch.id).status().succeeded == 1
    jobs.app.control.cancel_consumer("doomed", destination=["w0@rig"])
    doomed.kill()


def test_a_success_that_only_the_backend_has_is_not_announced_as_lost(rig):
    name, queue = uuid4().hex, uuid4().hex
    doomed = rig.worker(kind="solo", queues=[queue])
    job = defer(rig.call("held", name).set(queue=queue))
    rig.notes("held", 1, value=name)
    doomed.kill()
    rig.jobs.app.backend.mark_as_done(job.id, "done")
    rig.jobs.app.control.add_consumer(queue, destination=["w0@rig"])
    rig.wait_for_state(job.id, "succeeded")
    assert (job.result(0), rig.notes("on_failure", value=job.id)) == ("done", [])


@pytest.mark.parametrize(
    ("task", "args", "text"),
    [
        ("bad_key", [0], "division by zero"),
        ("costly", [11], "11"),
        ("told_to_wait", ["for ever", 0.02], "told to wait"),
    ],
)
def test_a_job_that_cannot_run_fails(rig, task, args, text):
    assert_failed(rig, rig.send(task, *args, link_error=rig.jobs.errback.s()).id, text)


def test_a_job_whose_payload_cannot_be_read_fails(rig):
    damaged = draft(rig.call("hourly", uuid4().hex)) | {"payload": "{damaged"}
    job_store(rig.store).submit(damaged)
    assert_failed(rig, damaged["id"], "JSONDecodeError", hooks=["on_failure"])


@pytest.mark.parametrize("ending", ["cancelled", "expired"])
def test_a_parked_job_is_revoked_and_its_chord_fails(rig, ending):
    jobs, key = rig.jobs, uuid4().hex
    rig.wait_for_state(rig.send("hourly", key).id, "succeeded")
    parked = jobs.hourly.s(key).set(task_id=uuid4().hex, **({"expires": 2} if ending == "expired" else {}))
    chord = celery.chord([parked, jobs.echo.s()])(jobs.echo.s())
    if ending == "cancelled":
        rig.wait_for_state(parked.id, "waiting")
        assert rig.later.JobHandle(parked.id).cancel()
    wait_for(rig, parked.id, "REVOKED")
    assert [heard["error"] for heard in rig.notes("revoked", 1, value=parked.id)] == [ending]
    wait_until(chord.failed, 60, "the chord")


def test_jobs_that_never_left_the_store_are_revoked(rig):
    key = uuid4().hex
    rig.wait_for_state(rig.send("hourly", key).id, "succeeded")
    cancelled, expired = defer(rig.call("echo"), delay="1h"), defer(rig.call("hourly", key), deadline=0.2)
    with Batch() as batch:
        member = batch.add(rig.call("hourly", key))
    cancelled.cancel(), batch.cancel()
    for job_id, ending in [(cancelled.id, "cancelled"), (expired.id, "expired"), (member, "cancelled")]:
        wait_for(rig, job_id, "REVOKED")
        assert [heard["error"] for heard in rig.notes("revoked", 1, value=job_id)] == [ending] == [rig.state(job_id)]


def test_a_job_whose_task_no_worker_knows_is_revoked_too(rig):
    job = defer(call("elsewhere.task"), delay="1h")
    job.cancel()
    wait_for(rig, job.id, "REVOKED")


def test_a_postponed_job_is_not_shown_as_started(rig):
    result = rig.send("told_to_wait", name := uuid4().hex, 3_600)
    wait_until(lambda: rig.shown(result.id) == "RETRY", 60, "the monitor")
    assert (rig.state(result.id), result.state) == ("waiting", "PENDING")
    rig.jobs.patient_room.resume(key=name)
    wait_for(rig, result.id, "SUCCESS")


def test_a_job_whose_record_is_damaged_calls_its_errback_and_fails_its_chord(rig):
    jobs = rig.jobs
    jobs.hourly_room.pause("1h", key=(key := uuid4().hex))
    parked = jobs.hourly.s(key).set(task_id=uuid4().hex).on_error(jobs.errback.s())
    chord = celery.chord([parked, jobs.echo.s()])(jobs.echo.s())
    rig.wait_for_state(parked.id, "waiting")
    spoil(rig.store, "job", parked.id, "{damaged")
    jobs.hourly_room.resume(key=key)
    assert_failed(rig, parked.id, "Damaged")
    wait_until(chord.failed, 60, "the chord")
    assert rig.later.JobHandle(parked.id).retry()
    rig.wait_for_state(parked.id, "succeeded")
