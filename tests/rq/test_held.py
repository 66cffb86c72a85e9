"""What a worker makes of a job that RQ holds back for its dependencies."""

import pytest
import redis
import rq

from later_rq.held import _dependencies


@pytest.fixture
def queue(redis_url):
    with redis.Redis.from_url(redis_url) as connection:
        yield rq.Queue(connection=connection)


def test_a_dependency_that_is_gone_fails_a_job_only_once_no_other_could_release_it(queue):
    first, second = queue.enqueue(len, ""), queue.enqueue(len, "")
    job = queue.enqueue(len, "", depends_on=[first, second])
    first.delete()
    assert _dependencies(queue, job.id) == "held"
    second.delete()
    assert _dependencies(queue, job.id).failure.message == f"job {first.id}, which it needs, is gone"


@pytest.mark.parametrize("status", ["queued", "deferred"])
def test_a_job_that_was_released_or_then_parked_no_longer_needs_its_dependency(queue, status):
    parent = queue.enqueue(len, "")
    job = queue.enqueue(len, "", depends_on=parent)
    parent.set_status("finished")
    queue.enqueue_dependents(parent)
    parent.delete()
    job.set_status(status)
    assert _dependencies(queue, job.id) == "held"
