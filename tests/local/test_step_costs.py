"""What each main operation asks of SQLite. Transactions are exact; statements and pages have a little room."""

import os
import sqlite3
from collections import Counter
from types import SimpleNamespace

import pytest

from later_plugins import Batch, WaitingRoom, Workflow, call, configure, defer
from later_plugins.jobs.leases import leases
from later_plugins.runtime import attempt
from later_plugins.runtime.runtime import WorkerRuntime
from later_plugins.storage.opening import open_store
from later_plugins.worker.host import host
from later_plugins.worker.runner import Runner
from later_plugins.worker.templates import loads

pytestmark = pytest.mark.filterwarnings("ignore::later_plugins.NoWorkerWarning")

TIMES = 20


def plain(number=0):
    return number


@WaitingRoom("costs", times=10_000, period="1h")
def limited(number=0):
    return number


@pytest.fixture
def cost(tmp_path, monkeypatch):
    """Gives the mean cost of an operation that has been done once before."""
    counts = Counter()

    class Counting(sqlite3.Connection):
        def execute(self, statement, *parameters):
            counts["transactions" if statement.startswith("BEGIN") else "statements"] += 1
            return super().execute(statement, *parameters)

    connect = sqlite3.connect
    monkeypatch.setattr(sqlite3, "connect", lambda *args, **options: connect(*args, factory=Counting, **options))
    monkeypatch.setattr(leases, "hold", lambda lease: None)
    monkeypatch.setattr(attempt, "_FRESH", (60, 60))  # a busy machine must not have a start made again
    store = open_store(tmp_path / "later.sqlite3")
    configure(store=store)

    def measure(operation):
        operation()
        with store.step(write=False) as step:
            connection, page = step.connection, step.value("PRAGMA page_size")
        connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
        counts.clear()
        for _ in range(TIMES):
            operation()
        counts["pages"] = os.path.getsize(f"{store.path}-wal") // (page + 24)
        return SimpleNamespace(**{name: count / TIMES for name, count in counts.items()})

    yield measure
    store.close()


def working():
    """One turn of a worker's loop: it ends the last job and starts the next, then runs it."""
    runner, done = Runner(WorkerRuntime(host), ["default"], 1), []

    def work():
        job, start = runner.take(done)
        done[:] = [runner.run(job, start, loads(job.payload))]
        assert done[0].state == "succeeded"

    return work


def send_jobs(function=plain):
    for number in range(2 * TIMES):
        defer(call(function, number))


def send_batch():
    with Batch() as batch:
        batch.extend(call(plain, number) for number in range(2 * TIMES))


def start_workflow():
    row = Workflow("costs")
    for number in range(2 * TIMES):
        row.step(f"step{number}", call(plain), after=[f"step{number - 1}"] if number else [])
    row.start()


def assert_within(found, transactions, statements, pages):
    assert found.transactions == transactions
    assert found.statements <= statements
    assert found.pages <= pages


@pytest.mark.parametrize(
    ("send", "most"),
    [
        pytest.param(lambda: defer(call(plain, 1)), (1, 9, 8), id="now"),
        pytest.param(lambda: defer(call(plain, 1), delay="1h"), (1, 8, 8), id="later"),
        pytest.param(lambda: defer(call(limited, 1)), (1, 17, 12), id="limited"),
        pytest.param(send_batch, (3, 270, 60), id="a batch of 40"),
        pytest.param(start_workflow, (1, 17, 40), id="a workflow of 40"),
    ],
)
def test_sending(cost, send, most):
    assert_within(cost(send), *most)


@pytest.mark.parametrize(
    ("fill", "most"),
    [
        pytest.param(send_jobs, (1, 17, 13), id="plain"),
        pytest.param(lambda: send_jobs(limited), (1, 46, 22), id="limited"),
        pytest.param(send_batch, (1, 21, 17), id="member"),
        pytest.param(start_workflow, (1, 34, 22), id="step"),
    ],
)
def test_running_a_job(cost, fill, most):
    fill()
    assert_within(cost(working()), *most)


@pytest.mark.parametrize(
    ("limit", "most"), [({"times": 10_000, "period": "1h"}, (1, 8, 5)), ({"concurrency": 2}, (2, 26, 20))]
)
def test_entering_a_room(cost, limit, most):
    room = WaitingRoom("entered", **limit)

    def enter():
        with room.enter():
            pass

    assert_within(cost(enter), *most)


def test_a_worker_that_finds_nothing_writes_nothing(cost):
    runner = Runner(WorkerRuntime(host), ["default"], 1)
    assert_within(cost(runner.take), 1, 7, 0)
