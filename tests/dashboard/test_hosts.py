"""The jobs of real Celery and RQ workers, which are seen and retried with no help from their app."""

import pickle
from unittest import mock

import pytest

from later_plugins.core import hosts
from tests.support.rig import running
from tests.support.waiting import wait_until


@pytest.mark.parametrize("setup", ["celery-redis-redis", "rq-redis-redis"])
def test_a_failed_job_is_shown_and_retried(request, setup, operator):
    with running(request, setup) as rig:
        rig.worker()
        wait_until(lambda: "1 live worker" in operator.open("/workers").text)
        job = rig.later.defer(rig.call("fail", "an argument"))
        rig.wait_for_state(job.id, "failed")
        hosts.prefer(None)
        with mock.patch.multiple(pickle, load=None, loads=None, Unpickler=None):  # RQ's messages are pickles
            assert {page.status for page in operator.crawl().values()} == {200}
        page = operator.open("/jobs/job", id=job.id)
        assert "Arguments 'an argument' Traceback" in page.text
        operator.send(page.form("/jobs/retry"))
        wait_until(lambda: operator.open("/jobs/job", id=job.id).text.count("Failed") == 2, 60)
