"""A full Redis frees its own memory, and takes nothing that would grow without bound."""

from contextlib import suppress

import pytest
from rq.job import Job

import later_rq
from later_plugins import Batch, Schedule, StoreUnavailable, Stream, WaitingRoom, Workflow, configure, defer
from later_plugins.core.calls import Call
from later_plugins.storage.base import waiting_up_to
from later_plugins.storage.opening import open_store
from later_rq.fetching import Fetcher
from tests.cli.running import as_json, command
from tests.support.servers import RedisServer

MEGABYTE = 1024 * 1024


@pytest.fixture
def store(tmp_path):
    with RedisServer(tmp_path) as server, waiting_up_to(0):
        yield open_store(server.url())


def used(store):
    return store.client.info("memory")["used_memory"]


def fill(store):
    store.client.config_set("maxmemory", 1)


def overdraw(sim):
    """Run jobs with large results until no more are started."""
    task = sim.task(WaitingRoom("growing", concurrency=1), body=lambda _: "x" * 300_000)
    jobs = [defer(sim.call(task, number)) for number in range(30)]
    fill(sim.store)
    with pytest.raises(StoreUnavailable, match="maxmemory"):
        sim.drain()
    return jobs


def test_a_backlog_drains_within_its_limit_and_then_sending_works(sim):
    task = sim.task(WaitingRoom("api", times=10, period=60), body=lambda text: None)
    for _ in range(40):
        defer(sim.call(task, "x" * 100_000))
    sim.store.client.config_set("maxmemory", used(sim.store) - 2 * MEGABYTE)
    with pytest.raises(StoreUnavailable):
        defer(sim.call(task, "refused"))
    sim.advance(180)
    assert sim.times() == [0] * 10 + [60] * 10 + [120] * 10 + [180] * 10
    assert defer(sim.call(task, "accepted")).status() == "waiting"


def test_results_stop_soon_past_the_limit_and_go_on_when_there_is_room(sim):
    overdraw(sim)
    assert sim.take_stored() == []
    assert len(sim.starts) == 4
    sim.store.client.config_set("maxmemory", 0)
    sim.drain()
    assert len(sim.starts) == 30


def test_new_jobs_are_refused_however_they_come(sim):
    task = sim.task(WaitingRoom("api", times=1, period=60))
    defer(sim.call(task, 0), key="debounced", delay=9)
    fill(sim.store)
    with pytest.raises(StoreUnavailable):
        defer(sim.call(task, 1), key="debounced", delay=9)
    sim.send(task, 2)
    with pytest.raises(StoreUnavailable):
        sim.take()


def test_all_that_expires_is_deleted_while_nothing_else_can_be_done(sim):
    task, stream = sim.task(WaitingRoom("api", times=1, period=60, key="value")), Stream("orders", retention="1h")
    with Batch("batch") as batch:
        batch.add(sim.call(task, "member"))
    workflow = Workflow("flow")
    workflow.step("only", sim.call(task, "step"))
    workflow.start()
    stream.publish("placed", 1)
    sim.drain()
    Schedule.create("refused", "20s", sim.call(task, "scheduled"))
    command("cancel", *(job.id for job in overdraw(sim)[4:]))
    sim.clock.advance(31 * 86_400_000)
    sim.pump.beat()
    with suppress(StoreUnavailable):
        sim.tick()
    client, prefix = sim.store.client, sim.store.prefix
    assert [key for family in ("job", "batch", "run", "spent") for key in client.keys(f"{prefix}{family}:*")] == []
    assert client.xlen(f"{prefix}stream:orders:log") == 0


def test_doctor_goes_on_past_the_refused_write(sim):
    fill(sim.store)
    levels = {one["check"]: one["level"] for one in as_json("doctor", exit_code=1)}
    assert (levels["writes"], levels["pumps"], levels["overdue"]) == ("fault", "ok", "ok")


@pytest.mark.filterwarnings("ignore::later_plugins.NoWorkerWarning")
def test_an_rq_worker_takes_no_job_that_rq_could_not_run(store):
    configure(store=store)
    queues = [later_rq.Queue(name, connection=store.given) for name in ("default", "other")]
    worker = later_rq.Worker(queues, connection=store.given)
    fetcher = Fetcher(worker.later_runtime, worker, worker.later_gate, lambda: None)
    job = defer(Call(worker.later_host, limited, f"{__name__}.limited", ()))
    fill(store)
    assert fetcher.next(queues, None, connection=store.given, job_class=Job) is None
    assert job.status() == "waiting"
    store.client.config_set("maxmemory", 0)
    fetcher = Fetcher(worker.later_runtime, worker, worker.later_gate, lambda: None)
    assert fetcher.next(queues, None, connection=store.given, job_class=Job)[0].id == job.id


@WaitingRoom("rq", concurrency=1)
def limited():
    pass
