"""Real workers for a benchmark."""

import importlib
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from tests.support.waiting import wait_until

from .support import ROOT, Lab


class CeleryFleet:
    """Two prefork workers of two processes each, on a Redis broker, running one of this folder's apps."""

    def __init__(self, lab: Lab, app: str = "celery_app", database: int = 0) -> None:
        self._lab, self._notes = lab, lab.folder / "notes"
        self._settings = {"BENCH_URL": lab.redis.url(database), "BENCH_NOTES": str(self._notes)}
        os.environ.update(self._settings)
        self.tasks = importlib.import_module(f"benchmarks.{app}")

    @contextmanager
    def running(self) -> Iterator[list]:
        command = [sys.executable, "-m", "celery", "-A", self.tasks.__name__, "worker", "-c", "2"]
        command += ["--without-mingle", "--without-gossip", "--without-heartbeat", "-n"]
        workers = [self._lab.processes.start([*command, name], cwd=ROOT, env=self._settings) for name in "ab"]
        wait_until(lambda: len(self.tasks.app.control.ping(timeout=0.3)) == 2)
        try:
            yield workers
        finally:
            for worker in workers:
                worker.stop()

    def forget(self) -> None:
        self._notes.write_text("")

    def notes(self, kind: str, count: int = 0) -> list[tuple[float, int]]:
        """(time, number) in the order of time, once there are ``count``."""
        wait_until(lambda: self._notes.read_bytes().count(f"{kind} ".encode()) >= count, 600)
        lines = map(str.split, self._notes.read_text().splitlines())
        return sorted((float(time), int(number)) for found, number, time in lines if found == kind)
