"""The first rolling deploy, when some workers do not have the library yet."""

import pytest

from later_plugins import BatchResults
from tests.support.rig import running

STOCK = """
import os, pathlib, celery

app = celery.Celery("stock", broker=os.environ["RIG_BROKER"], backend=os.environ["RIG_BACKEND"])

@app.task(name="tests.workers.app.echo")
def echo(value):
    pathlib.Path("ran unrecorded").touch()
"""


@pytest.mark.parametrize("setup", ["celery-redis-redis", "celery-rabbit-redis"])
def test_a_worker_without_the_library_runs_none_of_our_messages_and_each_job_runs_once(request, setup):
    with running(request, setup) as rig:
        (rig.folder / "stock.py").write_text(STOCK)
        stock = rig.start("celery", "-A", "stock", "worker", "-P", "solo", "-Q", "default", "--without-mingle")
        with rig.batch() as batch:
            ids = [batch.add(rig.call("echo", number)) for number in range(5)]
        stock.wait_for_log("Received invalid task message", count=5)
        assert {rig.jobs.app.AsyncResult(job_id).state for job_id in ids} == {"PENDING"}
        rig.worker(kind="solo")
        assert BatchResults(batch.id).wait(60).succeeded == 5
        assert (sorted(rig.values("echo")), (rig.folder / "ran unrecorded").exists()) == ([0, 1, 2, 3, 4], False)
