"""Traces on real workers. ``tests/sending/check_traces.py`` has the details."""

import subprocess
import sys

import pytest

from tests.support.rig import running
from tests.support.waiting import wait_until

APP = "tests.workers.traced_app"


@pytest.mark.parametrize("setup", ["celery-redis-redis", "rq-redis-redis", "local-sqlite-sqlite"])
def test_a_wait_shows_in_the_senders_trace(request, setup):
    with running(request, setup, app=APP) as rig:
        worker = rig.worker(env={"LATER_APP": APP})
        rig.jobs.room.pause("1h", key="key")
        assert rig.start(APP).wait() == 0
        wait_until(lambda: rig.jobs.room.status(key="key").waiting, 60, "the job to wait")
        rig.jobs.room.resume(key="key")
        rig.notes("hourly", 1)
        if rig.host == "local":
            worker.stop()
        [wait] = rig.notes("wait", 1)
        assert (wait["later.room"], wait["later.wait.cause"]) == ("hourly", "paused")
        assert rig.values("request") == [wait["value"]] == rig.values("process", 1)


def test_with_no_provider_nothing_of_opentelemetry_is_imported(tmp_path):
    program = (
        "import sys, later_plugins as later, later_plugins.worker.child\n"
        "from later_plugins.worker.host import call\n"
        "later.configure(store='sqlite:///jobs.sqlite3'); later.defer(call('os.getpid'))\n"
        "assert not [name for name in sys.modules if name.startswith('opentelemetry')]"
    )
    subprocess.run([sys.executable, "-W", "ignore", "-c", program], cwd=tmp_path, check=True)
