import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest

from tests.celery_sqlite.app import make_app
from tests.support.processes import Processes

ROOT = Path(__file__).parents[2]


class Site:
    """One file, a client app on it, and its workers."""

    def __init__(self, folder, processes):
        self.folder = folder
        self.app = make_app(folder)
        self._processes = processes

    def worker(self, *options, name="one", pool="solo", lease=30):
        command = [sys.executable, "-m", "celery", "-A", "tests.celery_sqlite.app", "worker", "-l", "info"]
        env = {"WORKER": 1, "LEASE": lease, "PYTHONPATH": ROOT}
        worker = self._processes.start([*command, "-n", f"{name}@test", "-P", pool, *options], env, self.folder)
        worker.wait_for_log(" ready.")
        return worker

    def task(self, name):
        return self.app.tasks[name]

    def starts(self, name):
        marks = self.folder / f"started-{name}"
        return marks.read_text().split() if marks.exists() else []

    def release(self, name):
        (self.folder / f"go-{name}").touch()

    def column(self, query):
        with closing(sqlite3.connect(self.folder / "jobs.sqlite3")) as connection:
            return [row[0] for row in connection.execute(query)]


@pytest.fixture
def site(tmp_path, processes):
    site = Site(tmp_path, processes)
    yield site
    site.app.close()


@pytest.fixture(scope="module", params=["prefork", "threads", "solo", "gevent"])
def busy_site(request, tmp_path_factory):
    """A site with a worker that may hold two messages, or one if it is solo."""
    folder = tmp_path_factory.mktemp(request.param)
    with Processes(folder) as processes:
        site = Site(folder, processes)
        site.slots = 1 if request.param == "solo" else 2
        site.worker("-c", site.slots, "--prefetch-multiplier", 1, pool=request.param)
        yield site
        site.app.close()
