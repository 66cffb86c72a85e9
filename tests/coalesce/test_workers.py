"""``@coalesce`` on real workers."""

import pytest

from later_plugins.jobs.store import job_store
from tests.support.rig import running
from tests.support.waiting import wait_until


@pytest.fixture(scope="module", params=["celery-redis-redis", "rq-redis-redis", "local-sqlite-sqlite"])
def started(request):
    with running(request, request.param, app="tests.coalesce.app") as rig:
        rig.worker()
        yield rig


@pytest.fixture
def rig(started):
    with started.active():
        yield started


def result(rig, sent):
    """As the host has it: a value, or the text of an error."""
    wait_until(lambda: rig.state(sent.id) in ("succeeded", "failed"), 60, "the job to end")
    if rig.host == "celery":
        value = sent.get(timeout=60, propagate=False)
        return repr(value) if isinstance(value, Exception) else value
    if rig.host == "rq":
        wait_until(lambda: sent.get_status() in ("finished", "failed"), 60, "RQ to hear of it")
        return sent.latest_result().exc_string if sent.id in rig.queue().failed_job_registry else sent.return_value()
    failure = job_store(rig.store).read(sent.id).failure
    return str(failure) if failure else sent.result()


def test_items_gather_by_key_and_each_has_its_own_outcome(rig):
    items = [{"shop": n % 2, "n": n, "bad": n == 4} for n in range(9)]
    sent = [rig.send("update", item) for item in [*items, {}]]
    *results, keyless = (result(rig, each) for each in sent)
    assert "bad sku" in results.pop(4)
    assert results == [0, 2, 4, 6, 10, 12, 14, 16]
    assert "cannot work out this item's key" in keyless
    calls = rig.values("update")
    assert sorted(n for call in calls for n in call) == list(range(9))
    assert len(calls) < 9
    assert all(len(call) <= 4 and len({n % 2 for n in call}) == 1 for call in calls)
    if rig.host == "celery":
        assert set(rig.values("failure signal", 2)) == {sent[4].id, sent[9].id}


def test_retry_after_puts_all_back_in_order(rig):
    sent = [rig.send("throttled", n) for n in range(3)]
    assert [result(rig, each) for each in sent] == [0, 1, 2]
    assert rig.values("throttled") == [[0, 1, 2]] * 2


def test_failed_items_that_are_retried_share_a_call_again_in_their_order(rig):
    sent = [rig.send("flaky", n) for n in range(3)]
    assert all("ConnectionError" in result(rig, each) for each in sent)
    assert rig.later.find_jobs(task="flaky").retry() == 3
    assert rig.values("flaky", 2) == [[0, 1, 2]] * 2


def test_a_killed_call_leaves_no_item_unaccounted_for(rig):
    results = [result(rig, each) for each in [rig.send("fatal", n) for n in range(3)]]
    if rig.host == "local":
        assert results == [0, 1, 2]
    else:
        assert all(isinstance(each, str) for each in results)
        assert "Lost" in results[1]
        assert "Lost" in results[2]


def test_a_call_outlasts_its_first_lease(rig):
    with rig.later.Batch() as batch:
        ids = [batch.add(rig.call("slow", n)) for n in range(3)]
    rig.notes("slow", 1)
    first = job_store(rig.store).read(ids[0]).job.lease_ends
    wait_until(lambda: rig.store.now() > first + 300, 60, "the first lease to pass")
    assert list(map(rig.state, ids)) == ["running"] * 3
    rig.release("go")
    for job_id in ids:
        rig.wait_for_state(job_id, "succeeded")
    assert list(rig.later.BatchResults(batch.id).results().values()) == [0, 1, 2]


def test_items_share_a_call_only_with_those_that_have_their_time_limit(rig):
    with rig.later.Batch() as batch:
        batch.extend([rig.call("timed", n).set(timeout="1h" if n % 2 else "1m") for n in range(4)])
    assert rig.later.BatchResults(batch.id).wait(60).succeeded == 4
    assert sorted(rig.values("timed")) == [[0, 2], [1, 3]]


@pytest.mark.parametrize("started", ["celery-redis-redis", "local-sqlite-sqlite"], indirect=True)
def test_a_hard_time_limit_fails_every_item_for_that_reason(rig):
    """RQ kills a work horse a minute after its limit, and that is a loss like any other."""
    with rig.later.Batch() as batch:
        ids = [batch.add(rig.call("stuck", n).set(timeout=1)) for n in range(3)]
    results = rig.later.BatchResults(batch.id)
    assert results.wait(60).failed == 3
    reason = "TimeLimitExceeded" if rig.host == "celery" else "JobTimeout"
    assert ([each.type for each in results.errors().values()], rig.values("stuck")) == ([reason] * 3, [[0, 1, 2]])
    for job_id in ids if rig.host == "celery" else ():
        assert reason in repr(rig.jobs.app.AsyncResult(job_id).get(timeout=60, propagate=False))
