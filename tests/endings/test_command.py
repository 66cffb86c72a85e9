"""What the command does reaches Celery and RQ."""

from uuid import uuid4

import pytest

from tests.cli.running import process
from tests.engine.test_damage import spoil
from tests.support.rig import Rig
from tests.support.waiting import wait_until

pytestmark = pytest.mark.filterwarnings("ignore:no worker or pump")


def command(rig, *arguments):
    return process(*arguments, "--app", "tests.endings.app", cwd=rig.folder, env=rig.env).stdout


@pytest.fixture(params=["celery-redis-redis", "rq-redis-sqlite"])
def rig(request):
    with Rig(request, request.param, app="tests.endings.app") as rig, rig.active():
        yield rig


def test_cancel_reaches_a_keys_jobs_in_the_broker_and_a_repair_tells_the_host(rig):
    gone, staying = uuid4().hex, uuid4().hex
    theirs = [rig.send("hourly", gone) for _ in range(2)]
    theirs.append(rig.later.defer(rig.call("hourly", gone), delay="1h"))
    assert command(rig, "cancel", "--key", gone, "--yes") == "Cancelled 1 job\n"
    first = rig.send("hourly", staying)
    rig.worker()
    for job in theirs:
        rig.wait_for_state(job.id, "cancelled")
    rig.wait_for_state(first.id, "succeeded")

    second = rig.send("hourly", staying)
    rig.wait_for_state(second.id, "waiting")
    spoil(rig.store, "job", second.id, "{damaged")
    assert f"repaired: the job {second.id!r}" in command(rig, "db", "check", "--repair")
    wait_until(getattr(second, "failed", None) or (lambda: second.get_status() == "failed"), 60, "the host to hear")
