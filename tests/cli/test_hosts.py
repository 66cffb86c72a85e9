"""The command beside real workers."""

import json
import signal
import sys

import pytest

from later_plugins.rooms.store import room_store
from later_plugins.schedule import definition
from tests.support.rig import SHARED_APP, running
from tests.support.waiting import wait_until

from .running import process

APP = "tests.cli.app"
pytestmark = pytest.mark.filterwarnings("ignore::later_plugins.NoWorkerWarning")


@pytest.fixture(autouse=True)
def own_schedules(monkeypatch):
    """The app's schedule fires every second, and would do so in every later test that moves the clock by days."""
    monkeypatch.setattr(definition, "declared", {})


def run(rig, *arguments, exit_code=0):
    return process(*arguments, cwd=rig.folder, env=rig.env, exit_code=exit_code).stdout


@pytest.mark.parametrize("setup", ["celery-redis-redis", "celery-sqlite-sqlite", "rq-redis-redis"])
def test_a_lone_pump_publishes_what_is_due_and_declares_the_rooms_and_schedules(request, setup):
    with running(request, setup, app=APP) as rig:
        job = rig.later.defer(rig.call("echo", "deferred"), delay="100ms")
        pump = rig.start("later_plugins.cli", "pump", "--app", APP)
        rig.wait_for_state(job.id, "queued")
        wait_until(lambda: next(rig.later.Schedule.list(), None), 60, "the schedule")
        wait_until(lambda: rig.later.Schedule("ticks").status().last_job, 60, "the schedule to fire")
        assert {"hourly", "tests.workers.app.limited"} <= {room["name"] for room in room_store(rig.store).rooms()}
        pump.signal(signal.SIGTERM)
        assert pump.wait() == 0

        rig.worker(kind="solo" if rig.host == "celery" else None)
        assert job.result(timeout=60) == "deferred"


@pytest.mark.parametrize("setup", ["celery-redis-redis", "rq-redis-redis"])
def test_a_lone_pump_puts_one_harmless_message_in_a_queue_whose_parked_jobs_have_no_worker(request, setup):
    with running(request, setup) as rig:
        jobs = [rig.later.defer(rig.call("limited", number)) for number in range(3)]
        rig.start("later_plugins.cli", "pump", "--app", SHARED_APP)
        key = "default" if rig.host == "celery" else rig.queue().key
        wait_until(lambda: rig.store.client.llen(key))
        rig.wait_for_state(rig.later.defer(rig.call("limited", 3), delay=1.5).id, "waiting")
        assert rig.store.client.llen(key) == 1
        worker = rig.worker(kind="solo" if rig.host == "celery" else None)
        assert [job.result(60) for job in jobs] == [0, 1, 2]
        assert (rig.store.client.llen(key), "Traceback" in worker.log) == (0, False)


@pytest.mark.parametrize("setup", ["celery-redis-redis", "celery-sqlite-sqlite", "rq-redis-redis"])
def test_without_the_app_jobs_are_retried_and_with_it_a_worker_without_the_gate_is_found(request, setup):
    def gates(exit_code):
        found = json.loads(run(rig, "doctor", "--app", SHARED_APP, "--json", exit_code=exit_code))
        return [(one["level"], one["message"]) for one in found if one["check"] == "gates"]

    with running(request, setup) as rig:
        rig.worker(kind="solo" if rig.host == "celery" else None)
        job = rig.later.defer(rig.call("flaky", "once", 1))
        rig.wait_for_state(job.id, "failed")
        run(rig, "retry", job.id, "--url", rig.broker_url)
        assert job.result(timeout=60) == "once"
        host = {"celery": "Celery", "rq": "RQ"}[rig.host]
        assert gates(0) == [("ok", f"1 {host} worker found, and none ignores limits")]

        if rig.host == "rq":
            stock = rig.worker("--name", "stock@rig", kind="rq.Worker")
        else:
            (rig.folder / "stock.py").write_text(
                f"import celery, later_celery\napp = celery.Celery(broker={rig.broker_url!r})"
                if "sqlite" in setup  # whose broker comes with the gate, so this one is given another store
                else f"import celery\napp = celery.Celery(broker={rig.broker_url!r})"
            )
            options = ["-n", "stock@rig", "-Q", "default", "-P", "solo", "-l", "INFO", "--without-mingle"]
            stock = rig.start("celery", "-A", "stock", "worker", *options, env={"LATER_DB": "other.sqlite3"})
            stock.wait_for_log(" ready.")
        [(level, message)] = gates(1)
        assert level == "fault"
        assert message.startswith(f"the {host} worker stock@rig (on default) does not enforce this store's limits")
        stock.kill()
        assert [level for level, _ in gates(0)] == ["ok"]


PLAIN = """
import pathlib
from later_plugins import call, defer, waiting_room

@waiting_room(times=1, period="1h", key="name")
def read(name):
    return pathlib.Path(name).read_text()
"""


def test_a_plain_job_is_found_stranded_then_dead_and_is_retried(tmp_path, processes):
    def plain(*arguments, exit_code=0):
        return process(*arguments, cwd=tmp_path, exit_code=exit_code).stdout

    (tmp_path / "shop.py").write_text(PLAIN)
    send = "from shop import *; defer(call(read, 'note'), key='first'); defer(call('os.getpid').set(queue='low'))"
    assert processes.start([sys.executable, "-c", send], cwd=tmp_path).wait() == 0
    report = plain("doctor", exit_code=1)
    assert "the queue 'default' of plain Python has 1 waiting job and no worker" in report
    assert "1 queued job and no worker" in report
    assert "later run --app MODULE --queues low" in report

    plain("run", "--app", "shop", "--burst", "-c", "1")
    assert "FileNotFoundError" in plain("dead")
    plain("retry", "first")
    pump = processes.start([sys.executable, "-m", "later_plugins.cli", "pump", "--app", "shop"], cwd=tmp_path)
    pump.wait_for_log("pumping for shop")
    assert "shop.read, key note: 1 in 1h" in plain("inspect", "first")
    (tmp_path / "note").write_text("found")
    plain("rooms", "set-limit", "shop.read", "--times", "2")
    plain("run", "--app", "shop", "--burst", "-c", "1")
    assert json.loads(plain("inspect", "first", "--json"))["result"] == "found"
