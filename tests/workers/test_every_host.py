"""What holds on every host, broker and store, with one real worker shared by the tests of each."""

import itertools

import pytest

from later_plugins import BatchResults, JobFailed, JobHandle, defer
from tests.support.rig import LEASE, Rig
from tests.support.values import TAGGED
from tests.support.waiting import wait_until

SETUPS = [
    ("celery-redis-redis", "prefork", True),
    ("celery-rabbit-redis", "threads", False),
    ("celery-sqlite-sqlite", "solo", True),
    ("celery-redis-sqlite", "gevent", False),
    ("rq-redis-redis", "later_rq.SimpleWorker", True),
    ("rq-redis-sqlite", "later_rq.Worker", True),
    ("local-sqlite-sqlite", "children", False),
    ("local-redis-redis", "children", False),
]


@pytest.fixture(scope="module", params=SETUPS, ids=lambda setup: f"{setup[0]}-{setup[1]}")
def shared(request):
    setup, kind, backend = request.param
    with Rig(request, setup, backend=backend) as rig:
        rig.worker(kind=kind, queues=["default", "other"])
        yield rig


@pytest.fixture
def rig(shared):
    with shared.active():
        yield shared


def test_parked_jobs_come_out_under_their_own_ids_while_other_jobs_flow(rig):
    ids = [rig.send("limited", number, queue="other").id for number in range(12)]
    rig.send("echo", "bystander")
    notes = rig.notes("limited", 12)
    assert {note["value"]: note["id"] for note in notes} == dict(enumerate(ids))
    assert rig.notes("echo", 1, value="bystander")[0]["time"] < notes[-1]["time"]
    starts = rig.start_times(ids)
    assert all(later - earlier >= 1000 for earlier, later in zip(starts, starts[5:], strict=False))
    assert all([entry.state for entry in JobHandle(job_id).history()].count("queued") == 0 for job_id in ids)
    assert not set(ids) & set(rig.values("failure signal"))


def test_a_result_that_is_more_than_json_counts_and_comes_back(rig):
    with rig.batch() as batch:
        job = batch.add(rig.call("invoice"), key="invoice")
    assert BatchResults(batch.id).wait(60).succeeded == 1
    assert BatchResults(batch.id).results()["invoice"] == JobHandle(job).result(0) == {"lines": {"7": TAGGED}}


def test_a_batch_collects_results_and_errors_apart(rig):
    with rig.batch() as batch:
        batch.add(rig.call("echo", [None, 10**30]), key="json")
        batch.add(rig.call("limited", "limited"), key="limited")
        batch.add(rig.call("fail", "no"), key="raises")
        batch.add(rig.call("not_json"), key="odd")
        batch.add(rig.call("costly", 11), key="too costly")
        batch.add(rig.call("costly", "lots"), key="bad cost")
    [seen] = rig.notes("on_complete", 1, value=batch.id)
    assert seen["results"] == {"json": [None, 10**30], "limited": "limited"}
    assert seen["errors"] == {
        "raises": "ValueError",
        "odd": "SerializationError",
        "too costly": "ConfigurationError",
        "bad cost": "ConfigurationError",
    }
    errors = BatchResults(batch.id).errors()
    assert "raise ValueError(message)" in errors["raises"].traceback
    assert "result['rows'][1]" in errors["odd"].message
    assert (len(rig.notes("not_json")), rig.notes("on_success", value=batch.id)) == (1, [])


def test_a_batch_grows_and_waits_for_its_child(rig):
    with rig.batch() as batch:
        batch.add(rig.call("grow", "child"), key="parent")
    [seen] = rig.notes("on_success", 1, value=batch.id)
    assert seen["results"] == {"parent": None, "added": "added"}
    assert BatchResults("child").results() == {"leaf": "in the child"}
    assert BatchResults(batch.id).status().total == 3


def test_each_retry_is_charged_and_a_failed_member_can_be_rerun(rig):
    with rig.batch() as batch:
        job_id = batch.add(rig.call("flaky", "member", 3).set(retries=1), key="k")
    assert BatchResults(batch.id).wait(60).failed == 1
    assert len(rig.notes("flaky", value="member")) == 2
    rig.notes("on_complete", 1, value=batch.id)
    rig.later.Batch(id=batch.id).retry_failed()
    assert rig.notes("on_success", 1, value=batch.id)[0]["results"] == {"k": "member"}
    starts = rig.start_times([job_id])
    assert [later - earlier >= 1000 for earlier, later in itertools.pairwise(starts)] == [True] * 3


def test_retry_after_spends_no_retry_and_is_no_failure(rig):
    job = rig.send("throttled", "once")
    rig.wait_for_state(job.id, "succeeded")
    first, second = rig.notes("throttled", value="once")
    assert second["time"] - first["time"] >= 0.999
    assert job.id not in rig.values("failure signal")


def test_a_deferred_job_never_runs_early_and_gives_its_result(rig):
    job = defer(rig.call("echo", "later"), delay=0.5)
    assert job.result(60) == "later"
    assert rig.notes("echo", value="later")[0]["time"] >= job.history()[0].time.timestamp() + 0.5
    with pytest.raises(JobFailed, match="ValueError: deferred"):
        defer(rig.call("fail", "deferred")).result(60)


def test_a_job_whose_task_no_longer_exists_fails_visibly(rig):
    with pytest.raises(JobFailed, match="removed"):
        defer(rig.later.call("tests.workers.app.removed")).result(60)


def test_a_parked_job_can_be_cancelled_and_a_limit_raised(rig):
    first, cancelled, kept = (rig.send("hourly", "steered", number) for number in range(3))
    rig.wait_for_state(kept.id, "waiting")
    assert JobHandle(cancelled.id).cancel()
    rig.jobs.hourly_room.set_limit(times=5, key="steered")
    rig.wait_for_state(kept.id, "succeeded")
    assert (rig.values("hourly", key="steered"), rig.state(first.id)) == ([0, 2], "succeeded")


def test_an_after_response_callback_in_a_job_runs_before_the_job_ends(rig):
    defer(rig.call("responds", "once")).result(60)
    assert rig.values("responded") == ["once"]


def test_a_running_job_keeps_its_lease(rig):
    job = defer(rig.call("alone", "long"))
    [started] = rig.notes("alone", 1, value="long")
    wait_until(lambda: rig.store.now() / 1000 > started["time"] + LEASE * 1.3)
    rig.release("long")
    assert job.result(60) is None
