"""Real workers for a benchmark."""

import importlib
import multiprocessing
import os
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager

from tests.support.waiting import wait_until

from .support import ROOT, Lab


class CeleryFleet:
    """Workers on a Redis broker, running one of this folder's apps.

    Besides the default queue, each serves one of its own: ``a`` or ``b``.
    """

    def __init__(self, lab: Lab, app: str = "celery_app", database: int = 0) -> None:
        self._lab, self._notes = lab, lab.folder / "notes"
        self._settings = {"BENCH_URL": lab.redis.url(database), "BENCH_NOTES": str(self._notes)}
        os.environ.update(self._settings)
        self._notes.touch()
        self.tasks = importlib.import_module(f"benchmarks.{app}")

    @contextmanager
    def running(self, pool: str = "prefork", slots: int = 2, names: str = "ab") -> Iterator[list]:
        command = [sys.executable, "-m", "celery", "-A", self.tasks.__name__, "worker", "-c", str(slots)]
        command += ["-P", pool, "--without-mingle", "--without-gossip", "--without-heartbeat"]
        ready, environment = len(self.notes("ready")), self._settings
        workers = [
            self._lab.processes.start([*command, "-n", name, "-Q", f"celery,{name}"], environment, ROOT)
            for name in names
        ]
        self.notes("ready", ready + len(names))
        try:
            yield workers
        finally:
            for worker in workers:
                worker.kill()

    @contextmanager
    def sender(self) -> Iterator[Callable[..., float]]:
        """Calls the app's functions in a process that imports no other app, so a peer's sends meet none of our hooks."""
        context = multiprocessing.get_context("spawn")
        with ProcessPoolExecutor(1, context, _set_environment, (self._settings,)) as process:
            yield lambda function, *args: process.submit(function, *args).result()

    def reset(self) -> None:
        """Empty the broker and the store, so that no earlier jobs or limits carry over."""
        self.tasks.app.backend.client.flushdb()
        self.forget()

    def forget(self) -> None:
        self._notes.write_text("")

    def notes(self, kind: str, count: int = 0) -> list[tuple[float, int]]:
        """(time, number) in the order of time, once there are ``count``."""
        wait_until(lambda: self._notes.read_bytes().count(f"{kind} ".encode()) >= count, 600)
        lines = map(str.split, self._notes.read_text().splitlines())
        return sorted((float(time), int(number)) for found, number, time in lines if found == kind)


def _set_environment(settings: dict[str, str]) -> None:
    os.environ.update(settings)
