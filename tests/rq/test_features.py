"""RQ's own features through the gate, and each way that a member can end, on one real forking worker."""

import pytest
import rq
from rq.command import send_stop_job_command

from later_plugins import BatchResults, JobHandle
from tests.support.rig import Rig
from tests.support.waiting import wait_until

APP = "tests.rq.app"


@pytest.fixture(scope="module")
def shared(request):
    with Rig(request, "rq-redis-redis", app=APP) as rig:
        rig.worker()
        yield rig


@pytest.fixture
def rig(shared):
    with shared.active():
        yield shared


def ended(job, status="finished"):
    wait_until(lambda: job.get_status() == status, 60, f"{job} to be {status}")
    return job


def test_every_way_of_declaring_a_room_holds(rig):
    jobs, queue = rig.jobs, rig.queue()
    senders = [jobs.inner.delay, jobs.outer.delay]
    senders += [lambda n: queue.enqueue(jobs.Client.fetch, n), lambda n: queue.enqueue(jobs.coroutine, n)]
    for pair in [[send(number) for number in range(2)] for send in senders]:
        assert [ended(job).return_value() for job in pair] == [0, 1]
        first, second = rig.start_times(job.id for job in pair)
        assert second - first >= 1000


def test_a_parked_job_is_deferred_and_its_dependents_and_callbacks_wait_for_it(rig):
    callbacks = {"on_success": rq.Callback(rig.jobs.succeeded), "on_failure": rq.Callback(rig.jobs.failed)}
    rig.send("hourly", "parent")
    parked = ended(rig.send("hourly", "parent", "value", **callbacks), "deferred")
    dependent = rig.send("limited", "dependent", depends_on=parked)
    rq.registry.clean_registries(rig.queue())
    assert parked.id in rig.queue().deferred_job_registry.get_job_ids()
    assert (rig.queue().intermediate_queue.get_job_ids(), rig.notes("success callback")) == ([], [])
    rig.jobs.hourly_room.set_limit(times=2, key="parent")
    assert (ended(dependent).return_value(), parked.return_value()) == ("dependent", "value")
    assert (rig.values("success callback"), rig.values("failure callback")) == ([parked.id], [])
    assert parked.id not in rig.queue().deferred_job_registry.get_job_ids()


def test_retry_after_is_no_failure_to_rq(rig):
    job = ended(rig.send("throttled", "rq", retry=rq.Retry(1), on_failure=rq.Callback(rig.jobs.failed)))
    job.refresh()
    assert (job.retries_left, rig.notes("failure callback", value=job.id), len(job.results())) == (1, [], 1)
    assert job.id not in rig.queue().started_job_registry.get_job_ids()


def test_retries_and_a_requeue_by_hand_are_each_charged(rig):
    job = ended(rig.send("flaky", "rq", 2, retry=rq.Retry(1)), "failed")
    rig.wait_for_state(job.id, "failed")
    job.requeue()
    assert ended(job).return_value() == "rq"
    first, second, third = rig.start_times([job.id])
    assert min(second - first, third - second) >= 1000


def test_a_parked_job_can_be_cancelled_deleted_or_expire(rig):
    rig.send("hourly", "endings", "first")
    cancelled, deleted, ours, kept = (ended(rig.send("hourly", "endings", n), "deferred") for n in range(4))
    expiring = rig.send("hourly", "endings", "ttl", ttl=2)
    cancelled.cancel(), deleted.delete(), JobHandle(ours.id).cancel()
    ended(ours, "canceled")
    rig.wait_for_state(expiring.id, "expired")
    rig.jobs.hourly_room.set_limit(times=2, key="endings")
    ended(kept)
    assert rig.values("hourly", key="endings") == ["first", 3]
    wait_until(lambda: rig.queue().deferred_job_registry.count == 0)


def test_a_failed_job_under_a_reused_id_is_a_new_job(rig):
    for number in range(2):
        assert ended(rig.send("limited", number, job_id="reused")).return_value() == number
        rig.wait_for_state("reused", "succeeded")


def test_every_ending_of_a_member_is_accounted_for(rig):
    queue, parent = rig.queue(), ended(rig.send("fail", "parent"), "failed")
    with rig.batch() as batch:
        stopped = batch.add(rig.call("busy", "never"), key="stopped")
        batch.add(rig.call("slow").set(timeout=1), key="timeout")
        batch.add(rig.call("die"), key="killed")
        batch.add(rig.call("die").set(retries=1), key="killed twice")
        batch.add(rig.call("asks_for_retry", "a", 1), key="retried")
        batch.add(rig.call("asks_for_retry", "b", 5), key="retried too often")
        batch.add(rig.call("echo", "unkept").set(result_ttl=0), key="result_ttl=0")
        batch.add(rig.call("echo").set(ttl=1, queue="nobody"), key="ttl")
        batch.add(rig.call("echo").set(depends_on=parent), key="failed dependency")
        unstarted = rig.queue("nobody").enqueue(rig.jobs.echo)
        batch.add(rig.call("echo").set(depends_on=unstarted), key="deleted dependency")
        own = batch.add(rig.call("echo", "own"), key="own")
        batch.add(rig.call("limited", "after").set(depends_on=own), key="dependent")
        queue.fetch_job(batch.add(rig.call("echo"), key="cancelled")).cancel()
        queue.fetch_job(batch.add(rig.call("echo"), key="deleted")).delete()
    unstarted.delete()
    rig.notes("busy", 1)
    send_stop_job_command(queue.connection, stopped)
    [seen] = rig.notes("on_complete", 1, value=batch.id)
    assert seen["results"] == {"retried": "settled", "result_ttl=0": "unkept", "own": "own", "dependent": "after"}
    assert seen["errors"] == {
        "timeout": "JobTimeoutException",
        "killed": "Lost",
        "killed twice": "Lost",
        "retried too often": "MaxRetriesExceeded",
        "ttl": "Expired",
        "failed dependency": "DependencyFailed",
        "deleted dependency": "DependencyFailed",
    }
    assert (BatchResults(batch.id).status().cancelled, queue.fetch_job(own).return_value()) == (3, "own")
