"""RQ hears of every ending."""

from uuid import uuid4

import pytest
from rq import Callback
from rq.job import Dependency

from later_plugins.alerts.queries import alert_counts
from later_plugins.jobs.drafting import draft
from later_plugins.jobs.store import job_store
from later_rq import Batch, call, defer
from tests.engine.test_damage import spoil
from tests.support.rig import Rig
from tests.support.waiting import wait_until

pytestmark = pytest.mark.filterwarnings("ignore:no worker or pump")

CALLBACK = Callback("tests.endings.app.errback")


@pytest.fixture(scope="module", params=[("redis", "Worker"), ("sqlite", "SpawnWorker")], ids="-".join)
def fleet(request):
    store, kind = request.param
    with Rig(request, f"rq-redis-{store}", app="tests.endings.app") as rig:
        rig.kind, rig.env["LATER_APP"] = f"later_rq.{kind}", "tests.endings.app"
        rig.main = rig.worker(kind=rig.kind)
        yield rig


@pytest.fixture
def rig(fleet):
    with fleet.active():
        yield fleet


def assert_failed(rig, job_id, text, queue="default", state="failed"):
    queue = rig.queue(queue)
    wait_until(lambda: job_id in queue.failed_job_registry, 60, f"{job_id} to fail in RQ")
    job = queue.fetch_job(job_id)
    assert job.get_status() == "failed"
    rig.wait_for_state(job_id, state)
    assert text in job.latest_result().exc_string
    assert job_id not in queue.deferred_job_registry
    [heard] = rig.notes("callback", 1, value=job_id)
    assert text in heard["error"]
    assert heard["pid"] not in [worker.pid for worker in rig.processes.started]
    return job


def used_key(rig):
    rig.wait_for_state(defer(rig.call("hourly", key := uuid4().hex)).id, "succeeded")
    return key


def test_a_lost_job_fails_and_frees_its_dependents_and_a_late_success_counts(rig):
    name, doomed = uuid4().hex, rig.worker(queues=["doomed"])
    lost = rig.send("held", name, queue="doomed", on_failure=CALLBACK)
    after = rig.send("echo", depends_on=Dependency([lost], allow_failure=True))
    rig.notes("held", 1, value=name)
    rig.freeze(doomed)
    rig.worker(kind=rig.kind, queues=["doomed"])
    job = assert_failed(rig, lost.id, "Lost: its worker died", "doomed")
    rig.notes("echo", 1, id=after.id)
    assert rig.queue("doomed").started_job_registry.get_job_ids() == []

    rig.release(name)
    doomed.resume()
    rig.wait_for_state(lost.id, "succeeded")
    wait_until(lambda: lost.id not in job.failed_job_registry, 60, "the failure to be taken back")
    assert (job.get_status(), job.return_value(refresh=True)) == ("finished", name)


@pytest.mark.parametrize(
    ("task", "args", "text"),
    [
        ("bad_key", [0], "division by zero"),
        ("costly", [11], "11"),
        ("told_to_wait", ["for ever", 0.02], "told to wait"),
    ],
)
def test_a_job_that_cannot_run_fails(rig, task, args, text):
    assert_failed(rig, rig.send(task, *args, on_failure=CALLBACK).id, text)


def test_an_expired_job_fails_without_a_retry_and_can_be_requeued(rig):
    key = used_key(rig)
    expired = defer(rig.call("hourly", key).set(retries=3, on_failure=CALLBACK), deadline=0.2)
    job = assert_failed(rig, expired.id, "Expired", state="expired")
    rig.jobs.hourly_room.set_limit(times=5, key=key)
    job.requeue()
    rig.wait_for_state(expired.id, "succeeded")


def test_an_expired_job_with_no_callback_fails_without_a_work_horse(rig):
    expired = defer(rig.call("hourly", used_key(rig)), deadline=0.2)
    wait_until(lambda: expired.id in rig.queue().failed_job_registry, 60, "it to fail in RQ")
    job = rig.queue().fetch_job(expired.id)
    assert (job.get_status(), job.started_at) == ("failed", None)
    assert "Expired" in job.latest_result().exc_string
    wait_until(lambda: not job_store(rig.store).read(expired.id).job.unannounced, 60, "its record")


def test_a_job_whose_dependency_has_failed_fails(rig):
    parent = rig.send("costly", 11)
    assert_failed(rig, defer(rig.call("echo").set(depends_on=parent, on_failure=CALLBACK)).id, "DependencyFailed")


def test_a_payload_that_cannot_be_read_fails_alone(rig):
    damaged = draft(rig.call("hourly", uuid4().hex)) | {"payload": "{damaged"}
    job_store(rig.store).submit(damaged)
    rig.wait_for_state(damaged["id"], "failed")
    wait_until(lambda: not job_store(rig.store).read(damaged["id"]).job.unannounced, 60, "its record")
    used_key(rig)


def test_cancelled_jobs_are_cancelled_in_rq_and_call_no_callback(rig):
    parked = rig.send("hourly", key := used_key(rig), on_failure=CALLBACK)
    with Batch() as batch:
        member = batch.add(rig.call("hourly", key).set(on_failure=CALLBACK))
    rig.wait_for_state(parked.id, "waiting")
    batch.cancel(), rig.later.JobHandle(parked.id).cancel()
    wait_until(lambda: parked.id in rig.queue().canceled_job_registry, 60, "RQ to cancel it")
    wait_until(lambda: not job_store(rig.store).read(member).job.unannounced, 60, "its record")
    assert (rig.state(member), rig.queue().fetch_job(member)) == ("cancelled", None)
    assert rig.notes("callback", value=parked.id) == []


def test_a_job_whose_record_is_damaged_fails(rig):
    rig.jobs.hourly_room.pause("1h", key=(key := uuid4().hex))
    job = rig.send("hourly", key, on_failure=CALLBACK)
    wait_until(lambda: job.id in rig.queue().deferred_job_registry, 60, "it to be parked")
    spoil(rig.store, "job", job.id, "{damaged")
    rig.jobs.hourly_room.resume(key=key)
    wait_until(lambda: job.id in job.failed_job_registry, 60, "it to fail")
    assert "Damaged" in job.latest_result().exc_string
    assert "Damaged" in rig.notes("callback", 1, value=job.id)[0]["error"]
    job.requeue()
    rig.wait_for_state(job.id, "succeeded")


def test_a_function_that_no_worker_can_import_raises_an_alert(rig):
    before = alert_counts(rig.store)["failed_unrun"]
    job = defer(call("tests.endings.app.removed").set(on_failure=CALLBACK))
    rig.wait_for_state(job.id, "failed")
    assert "removed" in rig.notes("callback", 1, value=job.id)[0]["error"]
    assert alert_counts(rig.store)["failed_unrun"] == before + 1
