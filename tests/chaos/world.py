"""Servers, workers and a sender under the mixed load, with a process manager that replaces the dead."""

import random
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import redis

from later_plugins.jobs.store import job_store
from tests.support.proxy import Proxy
from tests.support.rig import ROOT, Rig
from tests.support.servers import RabbitServer, RedisServer
from tests.support.waiting import wait_until

from . import guards

APP = "tests.chaos.app"
WORKERS = 2
DURABLE = ("--appendonly", "yes", "--appendfsync", "always")


class World:
    def __init__(self, rig, seed, server, proxy, rabbit):
        self.rig, self.redis, self.proxy, self.rabbit = rig, server, proxy, rabbit
        self.seed, self.dice = seed, random.Random(seed)
        self.workers, self.skews = {}, {}
        self.sender = None
        self.quitters = []
        """Workers that ended although nobody killed them."""
        self.faults = []

    def begin(self):
        for number in range(WORKERS):
            self.start_worker(number)
        rig = self.rig
        wait_until(lambda: len(self.present()) == WORKERS, 90, "the workers to start")
        rig.later.Schedule.create("tick", "1s", rig.call("plain"), missed="all")
        self.start_sender()
        rig.notes("began", 5)

    def start_worker(self, number):
        """Each also serves a queue of its own, where it can be asked for a sign of life."""
        env = {"CHAOS_WORKER": str(number), "LATER_APP": APP}
        if skew := self.skews.get(number):
            env |= {"CHAOS_SKEW": str(skew), "PYTHONPATH": f"{ROOT}:{Path(__file__).with_name('skewed')}"}
        self.workers[number] = self.rig.worker(queues=("default", f"own{number}"), env=env, wait=False)

    def start_sender(self):
        self.sender = self.rig.start("tests.chaos.sender", f"{self.seed}-{len(self.rig.processes.started)}")

    def present(self):
        routes = {route.partition("|")[2] for worker in job_store(self.rig.store).workers() for route in worker.routes}
        return [number for number in self.workers if f"own{number}" in routes]

    def supervise(self):
        for number, worker in self.workers.items():
            if not worker.alive:
                worker.kill()
                self.quitters.append(worker)
                self.start_worker(number)

    def wait(self, condition, what, timeout=60):
        return wait_until(lambda: self.supervise() or condition(), timeout, what)

    def let_run(self, seconds):
        end = time.monotonic() + seconds
        self.wait(lambda: time.monotonic() > end, "time to pass", seconds + 60)

    def admin(self):
        """A client of Redis that does not pass through the proxy."""
        return redis.Redis.from_url(self.redis.url())


@contextmanager
def world_of(request, setup, seed, without=None):
    folder = request.getfixturevalue("tmp_path")
    server = proxy = rabbit = None
    with ExitStack() as stack:
        if "redis" in setup:
            server = stack.enter_context(RedisServer(folder / "redis", *DURABLE))
            proxy = stack.enter_context(Proxy(server))
        if "rabbit" in setup:
            rabbit = stack.enter_context(RabbitServer(folder / "rabbit"))
        rig = Rig(request, setup, app=APP, backend=False, redis_server=proxy, rabbit_url=rabbit and rabbit.url)
        stack.enter_context(rig)
        stack.enter_context(rig.active())
        if without:
            rig.env["CHAOS_WITHOUT"] = without
            stack.enter_context(guards.removed(without))
        yield World(rig, seed, server, proxy, rabbit)
