"""Successes that the next job's start carries to the store."""

import threading
from unittest import mock

import pytest
import rq

from later_plugins import Batch, BatchResults, JobHandle
from later_plugins.core.errors import StoreUnavailable
from later_plugins.core.messages import Outcome
from later_plugins.jobs.store import job_store
from later_plugins.runtime import attempt, carrying
from tests.support.rig import running
from tests.support.waiting import wait_until


@pytest.fixture
def carrier(sim):
    """One for which any two starts are a run, on the store's own clock, and whose thread waits to be let go."""
    fresh, go = carrying._Carrier(), threading.Event()

    def watch():
        go.wait()
        fresh.flush()

    with (
        mock.patch.object(sim.store, "clock", None),
        mock.patch.object(attempt, "carrier", fresh),
        mock.patch.object(fresh, "_watch", watch),
        mock.patch.multiple(carrying, RUN=0, MOMENT=60),
    ):
        fresh.go = go
        yield fresh
        fresh.flush()
        go.set()


@pytest.fixture
def members(sim, carrier):
    task = sim.task()
    with Batch() as batch:
        batch.extend((str(number), sim.call(task, number)) for number in range(2))
    return BatchResults(batch.id), *sim.take()


def run(job, outcome):
    assert job.start()
    job.inside(job._attempt.finish, outcome, may_carry=True)


def test_the_next_start_records_a_carried_success_in_its_own_step(sim, members):
    results, first, second = members
    run(first, Outcome("succeeded", [None]))
    assert results.results() == {}
    with mock.patch.object(job_store(sim.store), "finish", side_effect=AssertionError):
        assert second.start()
    assert (results.results(), JobHandle(first.id).status()) == ({"0": [None]}, "succeeded")


@pytest.mark.parametrize("outcome", [Outcome.failed(OSError()), Outcome("succeeded", object())], ids=["error", "odd"])
def test_a_failure_is_never_carried(members, outcome):
    results, first, _ = members
    run(first, outcome)
    assert list(results.errors()) == ["0"]


def test_a_success_outlasts_an_outage_without_holding_up_a_job_that_has_no_record(sim, carrier, members):
    results, first, _ = members
    run(first, Outcome("succeeded", 7))
    with mock.patch.object(job_store(sim.store), "finish", side_effect=StoreUnavailable("away")):
        carrier.hurry()
    assert results.results() == {}
    carrier.go.set()
    wait_until(lambda: results.results() == {"0": 7})


WORKERS = [
    ("celery-redis-redis", "prefork", ["--max-tasks-per-child", "100"]),
    ("celery-redis-sqlite", "threads", []),
    ("rq-redis-redis", "later_rq.SimpleWorker", []),
]


@pytest.mark.parametrize(("setup", "kind", "options"), WORKERS)
def test_every_member_of_a_quick_batch_succeeds_once_on_a_real_worker(request, setup, kind, options):
    with running(request, setup, backend=False) as rig:
        with rig.batch() as batch:
            batch.extend((number, rig.call("brisk", number)) for number in range(450))
        rig.worker(*options, kind=kind)
        assert rig.notes("on_success", 1)[0]["results"] == {str(number): number for number in range(450)}
        assert len((rig.folder / "trail").read_text().split()) == 450


def test_a_task_with_no_record_that_kills_the_child_loses_no_success_before_it(request):
    with running(request, "celery-redis-redis", backend=False) as rig:
        with rig.batch() as batch:
            for _ in range(3):
                batch.extend([rig.call("brisk", number) for number in range(60)])
                rig.send("die")
        rig.worker("-c", "1")
        assert rig.notes("on_complete", 1)[0]["errors"] == {}


def test_a_burst_worker_runs_the_callback_of_a_quick_batch_before_it_quits(request):
    with running(request, "rq-redis-redis") as rig:
        with rig.batch() as batch:
            batch.extend([rig.call("brisk", number) for number in range(100)])
        assert rig.worker("--burst", kind="later_rq.SimpleWorker", wait=False).wait() == 0
        assert len(rig.notes("on_success")) == 1


def test_each_run_of_a_job_that_rq_repeats_is_recorded(request):
    with running(request, "rq-redis-redis") as rig:
        job = rig.send("unhindered", repeat=rq.Repeat(times=80, interval=0))
        assert rig.worker("--burst", kind="later_rq.SimpleWorker", wait=False).wait() == 0
        assert [entry.state for entry in JobHandle(job.id).history()].count("succeeded") == 81
