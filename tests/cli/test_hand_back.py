"""Removing the library: what the store holds is run by stock workers that cannot import it."""

import json
import signal
import sys
import time
from datetime import datetime, timezone

import pytest
import redis
import rq

from tests.support.servers import free_port
from tests.support.waiting import wait_until

from .running import process

APP = """
import os, time
HOST, BROKER = os.environ["HOST"], os.environ["BROKER"]
try:
    later = __import__(f"later_{HOST}")
    limit = later.waiting_room(times=1, period="1h")
except ImportError:
    later, limit = None, lambda function: function

if HOST == "celery":
    import celery
    app = celery.Celery("shop", broker=BROKER)
    app.conf.task_default_queue = "default"
    task, headers = app.task, lambda: celery.current_task.request.headers or {}
else:
    import redis, rq
    queue = rq.Queue(connection=redis.Redis.from_url(BROKER))
    task, headers = lambda function: function, dict
    if later:
        later.configure(queue=queue)

def write(value):
    with open("ran", "a") as file:
        file.write(f"{value} {time.time()} {later is None and not any('later' in name for name in headers())}\\n")

@task
def plain(value, *_):
    write(value)

@task
@limit
def limited(value):
    write(value)

@task
def flaky(value):
    if later:
        raise OSError("not yet")
    write(value)

if later:
    later.every("0 0 1 1 *", later.call(plain, "yearly"), name="yearly", timezone="UTC")
    later.on("paid", later.call(plain), name="receipts")
"""


class Shop:
    def __init__(self, folder, processes, host, broker, store=None):
        self.folder, self._processes, self.host, self.broker = folder, processes, host, broker
        self.env = {"HOST": host, "BROKER": broker, "LATER_LEASE": "3", "LATER_URL": store or ""}
        (folder / "shop.py").write_text(APP)
        (folder / "ran").touch()
        (folder / "removed").mkdir()
        for name in ("later_plugins", "later_celery", "later_rq"):
            (folder / "removed" / f"{name}.py").write_text("raise ImportError('it was uninstalled')")

    def run(self, code):
        done = self._start("-c", f"from shop import *\ncall, defer = later.call, later.defer\n{code}")
        assert done.wait() == 0, done.log

    def worker(self, *, stock):
        if self.host == "celery":
            quiet = ["--without-mingle", "--without-gossip", "--without-heartbeat"]
            argv = ["celery", "-A", "shop", "worker", "-P", "solo", "-l", "INFO", *quiet]
        else:
            argv = [
                "rq.cli",
                "worker",
                "-u",
                self.broker,
                *(["--with-scheduler"] if stock else ["-w", "later_rq.Worker"]),
            ]
        worker = self._start("-m", *argv, **({"PYTHONPATH": self.folder / "removed"} if stock else {}))
        worker.wait_for_log(" ready." if self.host == "celery" else "Listening on")
        return worker

    def later(self, *arguments, exit_code=0):
        done = process(*arguments, "--app", "shop", cwd=self.folder, env=self.env, exit_code=exit_code)
        return done.stdout + done.stderr

    def ran(self, count=0):
        def lines():
            return [line.split() for line in (self.folder / "ran").read_text().split("\n")[:-1]]

        wait_until(lambda: len(lines()) >= count, 60, f"{count} jobs to run")
        return lines()

    def _start(self, *argv, **env):
        return self._processes.start([sys.executable, *argv], self.env | env, cwd=self.folder)


@pytest.mark.parametrize("setup", ["celery-redis", "celery-rabbit-sqlite", "rq-redis"])
def test_stock_workers_run_what_was_stored_once_and_in_order(setup, request, tmp_path, processes):
    host, broker, *store = setup.split("-")
    url = request.getfixturevalue(f"{broker}_url")
    shop = Shop(tmp_path, processes, host, url, f"sqlite:///{tmp_path}/jobs.db" if store else None)
    ours = shop.worker(stock=False)
    send = "limited.delay(value)" if host == "celery" else "queue.enqueue(limited, value)"
    shop.run(f"""
for value in ("first", "parked-1", "parked-2"):
    {send}
while later.WaitingRoom("shop.limited", times=1, period="1h").status().waiting < 2 or not open("ran").read():
    time.sleep(0.05)
""")
    assert "stop the workers" in shop.later("hand-back", "--yes", exit_code=1)
    ours.stop()

    shop.run("""
defer(call(limited, "parked-3"))
defer(call(plain, "sealed").set(retries=2))
defer(call(plain, "cancelled")).cancel()
defer(call(plain, "expired"), deadline="1ms")
with later.Batch("outer", on_complete=call(plain, "callback")) as batch:
    batch.add(call(limited, "member"))
flow = later.Workflow("flow")
flow.step("b", call(plain, "second-step"), after=flow.step("a", call(limited, "step")))
flow.start()
defer(call(plain, "tomorrow"), delay="1d")
open("due", "w").write(str(time.time() + 5))
defer(call(plain, "soon"), delay=5)
""")
    said = shop.later("hand-back", "--yes")
    assert "Handed back 8 job(s)" in said
    assert [name for name in ("yearly", "events/receipts", "outer", "flow (") if name not in said] == []
    assert "Handed back 0 job(s)" in shop.later("hand-back", "--yes")

    shop.worker(stock=True)
    _, *ran = shop.ran(8)
    names = [name for name, _, _ in ran]
    assert sorted(names) == ["member", "parked-1", "parked-2", "parked-3", "sealed", "soon", "step"]
    assert [name for name in names if name != "sealed"] == [
        "parked-1",
        "parked-2",
        "parked-3",
        "member",
        "step",
        "soon",
    ]
    assert float(ran[-1][1]) >= float((tmp_path / "due").read_text())
    assert {stock for _, _, stock in ran} == {"True"}


def test_jobs_that_rq_holds_or_has_failed_are_unsealed_where_they_are(tmp_path, processes, redis_url):
    shop = Shop(tmp_path, processes, "rq", redis_url)
    queue = rq.Queue(connection=redis.Redis.from_url(redis_url))
    ours = shop.worker(stock=False)
    shop.run("""
retried = defer(call(flaky, "retried").set(retry=rq.Retry(1, interval=3600)))
defer(call(plain, "dependent").set(depends_on=retried.id))
defer(call(flaky, "requeued"))
""")
    wait_until(lambda: queue.failed_job_registry.count and queue.scheduled_job_registry.count)
    ours.stop()
    shop.run('defer(call(plain, "refused"))')
    stock = shop.worker(stock=True)
    wait_until(lambda: queue.failed_job_registry.count == 2)
    assert "AttributeError" in stock.log

    shop.later("hand-back", "--yes")
    assert [name for name, _, _ in shop.ran(1)] == ["refused"]
    assert (queue.scheduled_job_registry.count, queue.deferred_job_registry.count) == (1, 1)
    [failed], [retried] = queue.failed_job_registry.get_job_ids(), queue.scheduled_job_registry.get_job_ids()
    queue.failed_job_registry.requeue(failed)
    queue.scheduled_job_registry.schedule(queue.fetch_job(retried), datetime.now(timezone.utc))
    assert [name for name, _, _ in shop.ran(4)] == ["refused", "requeued", "retried", "dependent"]


def test_it_asks_first_and_goes_on_from_where_it_was_stopped(tmp_path, processes, redis_url):
    shop, client = Shop(tmp_path, processes, "celery", redis_url), redis.Redis.from_url(redis_url)
    shop.run('for n in range(600): defer(call(plain, n), at=f"2100-01-01T00:{n // 60:02}:{n % 60:02}Z")')
    argv = [sys.executable, "-m", "later_plugins.cli", "hand-back", "--app", "shop"]
    unanswered = processes.start(argv, shop.env, cwd=tmp_path)
    assert (unanswered.wait(), client.llen("default")) == (1, 0)
    assert "600 scheduled" in unanswered.log

    first = processes.start([*argv, "--yes"], shop.env, cwd=tmp_path)
    while not client.llen("default") and first.alive:
        time.sleep(0.001)
    first.signal(signal.SIGINT)
    assert first.wait() == 1
    assert 0 < client.llen("default") < 600
    shop.later("hand-back", "--yes")
    headers = [json.loads(message)["headers"] for message in reversed(client.lrange("default", 0, -1))]
    assert [each["argsrepr"] for each in headers] == [f"({n},)" for n in range(600)]
    assert datetime.fromisoformat(headers[61]["eta"]) == datetime(2100, 1, 1, 0, 1, 1, tzinfo=timezone.utc)


KILLED_AFTER_THE_THIRD_SEND = """
import itertools, runpy, sys
from later_plugins.runtime import handing_back
end, count = handing_back.end_unseen, itertools.count(1)
handing_back.end_unseen = lambda *args: os.kill(os.getpid(), 9) if next(count) == 3 else end(*args)
sys.argv[1:] = ["hand-back", "--yes", "--app", "shop"]
runpy.run_module("later_plugins.cli", run_name="__main__")
"""


@pytest.mark.parametrize(("host", "repeats"), [("celery", 1), ("rq", 0)])
def test_a_kill_loses_no_job_and_repeats_one_at_most(host, repeats, tmp_path, processes, redis_url):
    shop, client = Shop(tmp_path, processes, host, redis_url), redis.Redis.from_url(redis_url)
    shop.run("for n in range(6): defer(call(limited, n))")
    program = [sys.executable, "-c", f"import os{KILLED_AFTER_THE_THIRD_SEND}"]
    assert processes.start(program, shop.env, cwd=tmp_path).wait() == -signal.SIGKILL
    shop.later("hand-back", "--yes")
    if host == "celery":
        ids = [json.loads(message)["headers"]["id"] for message in client.lrange("default", 0, -1)]
    else:
        ids = rq.Queue(connection=client).job_ids
    assert (len(set(ids)), len(ids)) == (6, 6 + repeats)


def test_it_leaves_out_the_job_that_filters_events(tmp_path, processes, redis_url):
    shop = Shop(tmp_path, processes, "rq", redis_url)
    shop.run(
        "from later_plugins.streams.filtering import filter_events\ndefer(call(filter_events, 'a', 'b'), delay=60)"
    )
    shop.later("hand-back", "--yes")
    assert rq.Queue(connection=redis.Redis.from_url(redis_url)).scheduled_job_registry.count == 0


def test_it_names_a_job_that_died_with_its_worker_and_may_not_run_twice(tmp_path, processes, redis_url):
    shop = Shop(tmp_path, processes, "rq", redis_url)
    shop.run("""
from later_plugins.jobs.store import job_store
from later_plugins.jobs.takings import TakeRequest
from later_plugins.storage.current import current_store
defer(call(limited, 1))
later.configure(lease=1)
assert job_store(current_store()).take(TakeRequest("rq:own", "dead", 1), []).taken
time.sleep(1)
""")
    said = shop.later("hand-back", "--yes")
    assert "of shop.limited failed as Lost" in said
    assert "Handed back 0" in said


def test_a_broker_that_is_down_loses_nothing(tmp_path, processes, redis_url):
    shop = Shop(tmp_path, processes, "celery", f"redis://127.0.0.1:{free_port()}", redis_url)
    shop.run('defer(call(plain, 1), delay="1h")')
    assert "the broker did not take job" in shop.later("hand-back", "--yes", exit_code=1)
    assert "scheduled" in shop.later("jobs")


def test_plain_python_has_no_broker(tmp_path, redis_url):
    (tmp_path / "plain.py").write_text("from later_plugins import call")
    done = process("hand-back", "--app", "plain", "--url", redis_url, cwd=tmp_path, exit_code=1)
    assert "only Celery and RQ apps" in done.stderr
