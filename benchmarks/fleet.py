"""Real workers for a benchmark."""

import importlib
import multiprocessing
import os
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager

import redis

from tests.support.waiting import wait_until

from .support import ROOT, Lab


class Fleet(ABC):
    """Workers on Redis, running one of this folder's apps."""

    def __init__(self, lab: Lab, app: str = "celery_app", database: int = 0) -> None:
        self._lab, self._notes = lab, lab.folder / "notes"
        self._settings = {"BENCH_URL": lab.redis.url(database), "BENCH_NOTES": str(self._notes)}
        os.environ.update(self._settings)
        self._notes.touch()
        self.client = redis.Redis.from_url(self._settings["BENCH_URL"])
        self.tasks = importlib.import_module(f"benchmarks.{app}")

    @contextmanager
    def running(self, pool: str = "prefork", slots: int = 2, names: str = "ab") -> Iterator[list]:
        ready = len(self.notes("ready"))
        commands = ([sys.executable, "-m", *self._command(name, pool, slots)] for name in names)
        workers = [self._lab.processes.start(command, self._settings, ROOT) for command in commands]
        self.notes("ready", ready + len(names))
        try:
            yield workers
        finally:
            for worker in workers:
                worker.kill()

    @contextmanager
    def sender(self) -> Iterator[Callable]:
        """Calls the app's functions in a process that imports no other app, so a peer meets none of our hooks."""
        context = multiprocessing.get_context("spawn")
        with ProcessPoolExecutor(1, context) as process:
            process.submit(_prepare, self.tasks.__name__, self._settings).result()
            yield lambda function, *args: process.submit(function, *args).result()

    def reset(self) -> None:
        """Empty the broker and the store, so that no earlier jobs or limits carry over."""
        self.client.flushdb()
        self.client.config_resetstat()
        self.forget()

    def forget(self) -> None:
        self._notes.write_text("")

    def notes(self, kind: str, count: int = 0) -> list[tuple[float, int]]:
        """(time, number) in the order of time, once there are ``count``."""
        wait_until(lambda: self._notes.read_bytes().count(f"{kind} ".encode()) >= count, 600)
        lines = map(str.split, self._notes.read_text().splitlines())
        return sorted((float(time), int(number)) for found, number, time in lines if found == kind)

    @abstractmethod
    def deliveries(self) -> int:
        """How many messages of the limited task there have been since ``reset``."""

    @abstractmethod
    def _command(self, name: str, pool: str, slots: int) -> list[str]:
        """A worker's module and arguments."""


class DocketFleet(Fleet):
    def deliveries(self) -> int:
        return self.client.info("commandstats")["cmdstat_xadd"]["calls"] - 1  # the bystander's

    def _command(self, name: str, pool: str, slots: int) -> list[str]:
        return [self.tasks.__name__]


class CeleryFleet(Fleet):
    """Besides the default queue, each worker serves one of its own: ``a`` or ``b``."""

    def deliveries(self) -> int:
        return len(self.notes("delivery"))

    def _command(self, name: str, pool: str, slots: int) -> list[str]:
        quiet = ["--without-mingle", "--without-gossip", "--without-heartbeat"]
        options = ["-c", str(slots), "-P", pool, "-n", name, "-Q", f"celery,{name}", *quiet]
        return ["celery", "-A", self.tasks.__name__, "worker", *options]


def _prepare(app: str, settings: dict[str, str]) -> None:
    os.environ.update(settings)
    importlib.import_module(app)
