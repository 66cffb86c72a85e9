"""Workflows and journals on real workers of every host."""

import subprocess
import sys

import pytest
import rq

from later_plugins import JobHandle, Workflow, defer, emit
from tests.support.rig import Rig, running
from tests.support.waiting import wait_until

APP = "tests.workflows.app"
SETUPS = ["celery-redis-redis", "rq-redis-redis", "local-sqlite-sqlite"]


@pytest.fixture(scope="module", params=SETUPS)
def shared(request):
    with Rig(request, request.param, app=APP) as rig:
        rig.worker()
        yield rig


@pytest.fixture
def rig(shared):
    with shared.active():
        yield shared


def test_a_graph_runs_through_a_failure_a_retry_and_an_event(rig):
    workflow = Workflow("order")
    workflow.step("a", rig.call("add", 1))
    workflow.step("b", rig.call("add", 2), after="a", delay=0.1)
    workflow.step("pay", rig.call("pay", "order-1"), after="a")
    workflow.step("join", rig.call("add", 3), after=["b", "pay"], wait_for="approved")
    run = workflow.start({"base": 10})
    assert run.wait(60).states == {"a": "succeeded", "b": "succeeded", "pay": "failed", "join": "skipped"}

    rig.release("order-1")
    assert run.retry() == 1
    emit("approved", correlation_id=run.id)
    assert run.wait(60).state == "succeeded"
    assert run.results() == {"a": 11, "b": 23, "pay": 1, "join": 48}
    assert rig.values("step", run=run.id) == ["a", "b", "join"]


def test_an_ordinary_job_keeps_its_journal_through_its_hosts_retry_and_to_itself(rig):
    options = {"celery": {}, "rq": {"retry": rq.Retry(1)}, "local": {"retries": 1}}[rig.host]
    rig.send("pay_twice", "order-2", **options)
    rig.notes("receipt", 2)
    rig.send("pay_twice", "order-2", **options)
    assert [note["receipt"] for note in rig.notes("receipt", 3)] == [1, 1, 2]


def test_a_deferred_job_keeps_its_journal_through_retries_and_a_rerun(rig):
    job = defer(rig.call("pay", "order-4"))
    rig.wait_for_state(job.id, "failed")
    rig.release("order-4")
    job.retry()
    assert job.result(60) == 1
    defer(rig.call("pay_twice", "order-5").set(retries=1)).result(60)
    assert len(rig.notes("charged", value="order-5")) == 1


def test_a_limited_job_that_its_host_sent_keeps_its_journal_through_a_rerun(rig):
    job_id = rig.send("pay_limited", "order-6").id
    rig.wait_for_state(job_id, "failed")
    rig.release("order-6")
    JobHandle(job_id).retry()
    rig.wait_for_state(job_id, "succeeded")
    assert len(rig.notes("charged", value="order-6")) == 1


def test_a_later_job_that_is_given_the_same_id_starts_with_an_empty_journal(rig):
    options = {"celery": {"task_id": "nightly"}, "rq": {"job_id": "nightly"}, "local": {}}[rig.host]
    rig.release("order-3")
    for count in (1, 2):
        job = rig.send("pay", "order-3", **options)
        rig.notes("paid", count, value="order-3")
        if rig.host == "rq":  # where a job that is still ending would overwrite the next
            wait_until(lambda job=job: job.is_finished, 60, "the job to finish")
    assert len(rig.notes("charged", value="order-3")) == 2


@pytest.mark.parametrize("setup", SETUPS)
def test_a_run_survives_killing_every_worker(request, setup):
    with running(request, setup, app=APP) as rig:
        worker = rig.worker()
        workflow = Workflow("order")
        workflow.step("a", rig.call("add", 1))
        workflow.step("pay", rig.call("pay_slowly", "order"), after="a")
        workflow.step("ship", rig.call("add", 2), after="pay", wait_for="approved")
        run = workflow.start({"base": 0})
        rig.notes("holding", 1)
        worker.kill()
        emit("approved", correlation_id=run.id)
        rig.release("order")
        rig.worker()
        assert run.wait(60).state == "succeeded"
        assert (run.results(), rig.values("step")) == ({"a": 1, "pay": 1, "ship": 4}, ["a", "ship"])
        assert (len(rig.notes("holding")), len(rig.notes("charged"))) == (2, 1)


def test_a_celery_job_from_a_sender_without_the_library_keeps_its_journal(request):
    with running(request, "celery-redis-redis", app=APP) as rig:
        sender = f"celery.Celery(broker={rig.broker_url!r})"
        send = f"import celery; {sender}.send_task('{APP}.pay_twice', ['order'], queue='default')"
        subprocess.run([sys.executable, "-c", send], check=True)
        rig.worker(kind="solo")
        assert [note["receipt"] for note in rig.notes("receipt", 2)] == [1, 1]


def test_eager_celery_runs_a_wide_graph_with_no_worker(request):
    with running(request, "celery-sqlite-sqlite", app=APP, options={"task_always_eager": True}) as rig:
        workflow = Workflow("eager")
        workflow.step("top", rig.call("add", 0))
        middle = [workflow.step(number, rig.call("pay", "order"), after="top") for number in range(105)]
        workflow.step("join", rig.call("add", 0), after=middle, wait_for="approved")
        run = workflow.start({"base": 0})
        assert len(run.errors()) == 105
        rig.release("order")
        run.retry()
        emit("approved", correlation_id=run.id)
        assert (run.status().state, len(rig.notes("charged"))) == ("succeeded", 105)
