import sys

import django
import django_rq
import pytest
from django.conf import settings
from django.db import transaction
from django.test import override_settings

from later_rq import BatchResults, ConfigurationError, JobHandle, call, defer
from tests.support.processes import Processes
from tests.support.waiting import wait_until

from .jobs import double, rare, triple

django.setup()


@pytest.fixture(scope="module")
def worker(tmp_path_factory):
    with Processes(tmp_path_factory.mktemp("worker")) as processes:
        process = processes.start([sys.executable, "-m", "django", "rqworker", "default"])
        process.wait_for_log("later-plugins uses the store")
        yield process


def test_rqworker_keeps_a_waiting_room(worker):
    queue = django_rq.get_queue()
    first, second = queue.enqueue(rare), queue.enqueue(rare)
    wait_until(lambda: (first.get_status(), second.get_status()) == ("finished", "deferred"))


def test_a_deferred_job_has_the_settings_of_its_queue(worker):
    queue = django_rq.get_queue()
    job = queue.defer(double, 2, delay=0.05)
    assert job.result(timeout=60) == 4
    assert (queue.fetch_job(job.id).timeout, queue.fetch_job(job.id).result_ttl) == (77, 999)


def test_plain_calls_find_the_connection_and_timeouts_of_django_rq(worker):
    queue = django_rq.get_queue()
    # Checked first, since a call that found nothing would go to a Redis that is not the test's.
    assert (
        call(double).host.connection.get_connection_kwargs()["port"] == queue.connection.get_connection_kwargs()["port"]
    )
    assert JobHandle.find(key="none") is None
    job, other = defer(call(double, 5)), defer(call(double, 5).set(queue="plain"))
    assert job.result(timeout=60) == 10
    assert (queue.fetch_job(job.id).timeout, django_rq.get_queue("plain").fetch_job(other.id).timeout) == (77, 88)


def test_a_queue_on_another_redis_is_refused_rather_than_never_served():
    elsewhere = {"URL": settings.RQ_QUEUES["default"]["URL"].rpartition("/")[0] + "/0"}
    with override_settings(RQ_QUEUES={**settings.RQ_QUEUES, "far": elsewhere}):
        django_rq.get_queue().defer(double, 1, delay="1h")
        with pytest.raises(ConfigurationError, match="on another Redis"):
            django_rq.get_queue().defer(call(double, 1).set(queue="far"))


def test_the_job_decorators_options_apply(worker):
    handle = defer(call(django_rq.job("plain", timeout=55, result_ttl=66)(triple), 2))
    job = django_rq.get_queue("plain").fetch_job(handle.id)
    assert (job.origin, job.timeout, job.result_ttl) == ("plain", 55, 66)
    with transaction.atomic():  # where django-rq's own enqueue would send nothing yet
        assert defer(call(django_rq.job(triple), 2)).result(timeout=60) == 6


def test_a_batch(worker):
    with django_rq.get_queue().batch() as batch:
        batch.add(call(double, 4), key="four")
    BatchResults(batch.id).wait(timeout=60)
    assert BatchResults(batch.id).results() == {"four": 8}


def test_a_pool_of_workers_and_the_plain_queue_class(worker, processes):
    processes.start([sys.executable, "-m", "django", "rqworker-pool", "plain", "--num-workers=1"])
    assert django_rq.get_queue("plain").defer(double, 3, delay=0.05).result(timeout=60) == 6


@pytest.mark.parametrize(("mode", "at_once"), [(None, False), ("auto", True)])
def test_defer_follows_the_commit_mode_as_enqueue_does(later, mode, at_once):
    queue = django_rq.get_queue(commit_mode=mode)
    with transaction.atomic():
        queue.enqueue(double, 1)
        queue.defer(double, 2, key="k")
        assert (queue.count, bool(JobHandle.find(key="k"))) == (2 * at_once, True)
    assert queue.count == 2
    assert JobHandle.find(key="k").result() == 4
