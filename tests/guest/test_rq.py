"""A job that uses the library is still the job that RQ would have run."""

import pytest
import rq

import later_rq
from tests.guest.conftest import APP
from tests.support.rig import running


@pytest.fixture
def rig(request):
    with running(request, "rq-redis-redis", app=APP) as rig:
        yield rig


def burst(rig, **options):
    queue = rig.queue()
    later_rq.SimpleWorker([queue], connection=queue.connection, **options).work(burst=True)


def test_a_methods_key_may_ask_for_its_object(rig):
    for name in "aab":
        rig.queue().enqueue(rig.jobs.Shop(name).sync)
    burst(rig)
    assert rig.values("sync") == ["a", "b"]


def test_a_key_sees_what_the_job_class_sets_up(rig):
    for shop, page in [("a", 1), ("a", 2), ("b", 2)]:
        rig.send("in_account", shop, page)
    burst(rig, job_class=rig.jobs.InAccount)
    assert rig.values("in account") == [["a", 1], ["b", 2]]


def test_a_parked_job_keeps_the_time_when_it_was_enqueued(rig):
    rig.send("first")
    job = rig.send("second")
    burst(rig)
    rig.jobs.shared.set_limit(times=2)
    burst(rig)
    found = rig.queue().fetch_job(job.id)
    assert (found.get_status(), found.enqueued_at) == ("finished", job.enqueued_at)


def test_parking_does_not_count_towards_max_jobs(rig):
    jobs = [rig.send(*job) for job in [("first",), ("second",), ("plain_steps", 0), ("plain_steps", 0)]]
    assert rig.worker("--max-jobs", "2").wait() == 0
    assert [job.get_status() for job in jobs] == ["finished", "deferred", "finished", "queued"]


def test_performing_a_job_by_hand_is_a_plain_call(rig):
    job = rig.send("pages", "a")
    job.perform()
    job.perform()
    assert len(rig.notes("pages")) == 2


def test_a_stock_worker_takes_turns_for_the_limited_functions_that_a_job_calls(rig):
    rig.send("plain_steps", 2)
    rig.worker(kind=f"{rq.__name__}.Worker")
    first, second = rig.notes("step", 2)
    assert second["time"] - first["time"] > 0.2
