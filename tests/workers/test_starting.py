"""What a worker needs, and declares, as it starts."""

import subprocess
import sys

import pytest

from later_plugins.rooms.store import room_store
from later_plugins.storage.opening import open_store
from tests.support.servers import free_port
from tests.support.waiting import wait_until

CELERY = """
import os, celery, later_celery as later
app = celery.Celery("shop", broker=os.environ["BROKER"])
@app.task
def touch(name): open(name, "w").close()
send = touch.delay
"""
RQ = """
import os, redis, rq, later_rq as later
queue = rq.Queue(connection=redis.Redis.from_url(os.environ["BROKER"]))
later.configure(queue=queue)
def touch(name): open(name, "w").close()
def send(name): queue.enqueue(touch, name)
"""
FACTORY = """
import os, celery, later_celery as later
@celery.shared_task
def touch(name): open(getattr(name, "data", name), "w").close()
later.every("1s", later.call(touch, "fired"))
later.on("ping", later.call(touch))
app = celery.Celery("shop", broker=os.environ["BROKER"])
"""


@pytest.fixture
def shop(tmp_path, processes):
    class Shop:
        def worker(self, code, broker, *arguments, **env):
            (tmp_path / "shop.py").write_text(code)
            self.env = {"BROKER": broker, "PYTHONDONTWRITEBYTECODE": "1", "LATER_APP": "shop", **env}
            quiet = ["--without-mingle", "--without-gossip", "--without-heartbeat"]
            argv = ["celery", "-A", "shop", "worker", "-c", "1", "-l", "INFO", *quiet]
            argv = ["rq.cli", "worker", "-u", broker, "-w", "later_rq.Worker"] if "later_rq" in code else argv
            return processes.start([sys.executable, "-m", *argv, *arguments], self.env, cwd=tmp_path)

        def run(self, code, until):
            processes.start([sys.executable, "-c", f"from shop import *; {code}"], self.env, cwd=tmp_path)
            wait_until((tmp_path / until).exists, 60)

    return Shop()


def about_us(worker):
    return [line for line in worker.log.splitlines() if "store" in line or "pump" in line or "ERROR" in line]


def test_a_rabbitmq_app_that_declares_nothing_needs_no_store(shop, rabbit_url, tmp_path):
    worker = shop.worker(CELERY, rabbit_url)
    shop.run("app.control.revoke('other'); send('ran')", "ran")
    assert worker.stop() == 0
    [line] = about_us(worker)
    assert "runs as a stock one" in line
    assert sorted(path.name for path in tmp_path.iterdir()) == ["ran", "shop.py"]


@pytest.mark.parametrize("more", ["later.waiting_room(times=1, period=1)(touch)", "later.on('a', later.call(touch))"])
def test_one_that_declares_something_does(shop, more):
    worker = shop.worker(CELERY + more, f"amqp://127.0.0.1:{free_port()}")
    assert worker.wait() != 0
    assert "no Redis beside its amqp broker" in worker.log


@pytest.mark.parametrize("code", [CELERY, RQ], ids=["celery", "rq"])
def test_it_runs_without_its_store_and_serves_it_once_it_works(shop, code, redis_url, tmp_path):
    worker = shop.worker(code, redis_url, LATER_DB=tmp_path / "missing" / "later.db")
    shop.run("send('ran')", "ran")
    [line] = about_us(worker)
    assert "runs as a stock one" in line
    (tmp_path / "missing").mkdir()
    shop.run("later.defer(later.call(touch, 'deferred'), delay=0.1)", "deferred")


def test_a_burst_worker_ends_well_with_its_store_down(shop, redis_url):
    worker = shop.worker(RQ, redis_url, "--burst", LATER_URL=f"redis://127.0.0.1:{free_port()}")
    assert (worker.wait(), len(about_us(worker))) == (0, 1)


def test_an_rq_worker_declares_the_rooms_of_later_app(shop, redis_url):
    code = RQ + "@later.WaitingRoom('api', times=1, period=1)\ndef limited(): pass\n"
    assert shop.worker(code, redis_url, "--burst").wait() == 0
    assert [room["name"] for room in room_store(open_store(redis_url)).rooms()] == ["api"]


def test_what_is_declared_before_the_app_is_made_is_that_apps(shop, redis_url):
    shop.worker(FACTORY, redis_url)
    shop.run("later.emit('ping', 'heard')", "heard")
    shop.run("", "fired")


def test_and_so_it_is_under_the_fixture(pytester, monkeypatch):
    monkeypatch.setenv("BROKER", "memory://")
    pytester.makepyfile(FACTORY + "def test_it(later):\n    later.advance(2)\n    assert os.path.exists('fired')")
    pytester.runpytest_subprocess("-p", "no:hypothesispytest").assert_outcomes(passed=1)


def test_a_broker_in_memory_leaves_no_quota_behind(tmp_path):
    code = """
import celery, later_celery
app = celery.Celery(broker="memory://")
with later_celery.WaitingRoom("api", times=1, period="1h").enter(timeout=0.1): pass
"""
    for _ in range(2):
        subprocess.run([sys.executable, "-B", "-c", code], cwd=tmp_path, env={"TMPDIR": str(tmp_path)}, check=True)
    assert list(tmp_path.iterdir()) == []
