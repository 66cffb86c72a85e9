"""Today's real workers, on the stores and brokers that real workers of 45fea93 left."""

import json
import sqlite3
import sys
from contextlib import closing

import pytest
import redis
import rq
from celery import Celery

import later_plugins as lp
from later_plugins.core.messages import ENDED
from later_plugins.jobs.store import job_store
from later_plugins.storage.current import current_store
from tests.support.waiting import wait_until
from tests.upgrade.conftest import is_file
from tests.upgrade.dumping import PROGRAMS, restore


class Shop:
    def __init__(self, target, folder, processes):
        self.target, self._folder, self._processes = target, folder, processes
        self.url = f"later+sqlite:///{target}" if is_file(target) else target
        lp.configure(store=self.url)

    def start(self, *command):
        env = {"SHOP_URL": self.url, "PYTHONPATH": ":".join([str(PROGRAMS), *filter(None, sys.path)])}
        return self._processes.start([sys.executable, "-B", "-m", *command], env, cwd=self._folder)

    def start_beside_an_old_worker(self, *command):
        """The new worker says why it waits, and goes on by itself when the old one has gone."""
        self._old_worker_lasts_until(9 * 10**12)
        worker = self.start(*command)
        worker.wait_for_log("the worker old@shop still runs an older later-plugins")
        assert set(self.ran) <= {"first-half"}  # which has no record, and so needs no store
        self._old_worker_lasts_until(1)
        return worker

    def _old_worker_lasts_until(self, time):
        if is_file(self.target):
            with closing(sqlite3.connect(self.target)) as connection, connection:
                connection.execute("REPLACE INTO later_workers VALUES ('any|', 'old', 'old@shop', ?)", (time,))
            return
        with redis.Redis.from_url(self.url) as client:
            client.hset("{later}:workers", "old", json.dumps({"id": "old", "name": "old@shop", "routes": []}))
            client.zadd("{later}:presence", {"old": time})

    @property
    def ran(self):
        log = self._folder / "ran.log"
        return log.read_text().split() if log.exists() else []

    def wait_for(self, *names):
        wait_until(lambda: set(names) <= set(self.ran), what=f"{names} to run")

    def wait_until_all_ended(self):
        def settled(job):
            return job.state in ENDED and not job.unannounced

        wait_until(lambda: all(settled(one.job) for one in job_store(current_store()).scan()))


@pytest.fixture
def shop(target, tmp_path, processes):
    yield Shop(target, tmp_path, processes)
    current_store().close()


def test_celery(shop):
    restore("celery", shop.target)
    shop.start_beside_an_old_worker(
        "celery", "-A", "celery_shop", "worker", "-P", "solo", "-Q", "celery,next", "--without-mingle"
    )
    flowing = ["retry", "moved-retry", "first-half", "replaced", "permitted", "published", "deferred"]
    shop.wait_for(*flowing)
    with Celery(broker=shop.url, backend=shop.url, set_as_current=False) as app:
        wait_until(lambda: {app.AsyncResult(name).state for name in ("noticed", "unnoticed")} == {"REVOKED"})
        assert app.AsyncResult("result").result == "result"
    lp.WaitingRoom("closed", times=100, period=1).resume()
    shop.wait_until_all_ended()
    assert sorted(shop.ran) == sorted([*flowing, "stock", "parked"])
    for key in ("done", "retry", "moved-retry", "replaced", "permitted"):
        assert lp.JobHandle.find(key).result() == key


def test_a_notice_in_celerys_broker_does_not_run_when_its_record_has_gone(shop):
    restore("celery", shop.target)
    store = current_store()
    store.clock = lambda: 9 * 10**12
    assert job_store(store).read("noticed") is None
    store.clock = None
    lp.WaitingRoom("closed", times=100, period=1).resume()
    shop.start("celery", "-A", "celery_shop", "worker", "-P", "solo", "--without-mingle")
    with Celery(broker=shop.url, backend=shop.url, set_as_current=False) as app:
        wait_until(lambda: app.AsyncResult("noticed").state == "REVOKED")
    assert "noticed" not in shop.ran


@pytest.mark.parametrize("target", ["redis"], indirect=True)
def test_rq(shop):
    restore("rq", shop.target)
    worker = ("rq.cli", "worker", "-w", "later_rq.Worker", "--url", shop.url)
    shop.start_beside_an_old_worker(*worker)
    flowing = ["retry", "permitted", "published", "deferred"]
    shop.wait_for(*flowing)
    assert job_store(current_store()).read(key="child").job.held_by_host
    with redis.Redis.from_url(shop.url) as client:
        wait_until(lambda: rq.job.Job.fetch("unnoticed", client).get_status() == "canceled")
        [run] = client.keys("{later}:run:*")
        wait_until(lambda: json.loads(client.hget(run, "draft:1")).get("held_by_host"))
    lp.WaitingRoom("closed", times=100, period=1).resume()
    shop.wait_for("stock", "parked")
    assert sorted(shop.ran) == sorted([*flowing, "stock", "parked"])
    shop.start(*worker, "next")
    shop.wait_for("child", "next-step")
    shop.wait_until_all_ended()
    assert sorted(shop.ran) == sorted([*flowing, "stock", "parked", "parent", "child", "step", "next-step"])
    assert lp.JobHandle.find("retry").result() == "retry"


def test_plain_python(shop):
    restore("plain", shop.target)
    shop.start_beside_an_old_worker("later_plugins.cli", "run", "--app", "shop", "--concurrency", "1")
    shop.wait_for("last", "retry", "limited")
    in_order = ["first", "second", "third", "fourth", "fifth", "last"]
    assert [name for name in shop.ran if name in in_order] == in_order
    assert sorted(shop.ran) == sorted([*in_order, "retry", "limited"])
    assert lp.JobHandle.find("done").result() == "done"
