import pytest

from later_plugins import JobHandle
from tests.support.rig import running


@pytest.mark.parametrize("setup", ["celery-redis-redis", "rq-redis-redis", "local-sqlite-sqlite"])
def test_a_real_worker_waits_out_refusals_with_no_retry_to_spend(request, api, setup):
    counted = {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "600"}
    api.answers = [(429, {"Retry-After": "0.3"}, {}), (429, {}, {}), (200, counted, {})]
    with running(request, setup, app="tests.providers.app") as rig:
        rig.worker()
        job = rig.send("fetch", api.url).id
        rig.wait_for_state(job, "succeeded")
        assert [entry.state for entry in JobHandle(job).history()].count("running") == 3
        assert rig.jobs.room.status(key=api.url).available == 0
