import pytest

from later_plugins import Batch, Schedule, Stream, Workflow, configure
from later_plugins.batches.queries import active_batches
from later_plugins.batches.store import batch_store
from later_plugins.core import hosts
from later_plugins.core.errors import StoreUnavailable
from later_plugins.jobs.queries import totals, upcoming_jobs
from later_plugins.storage.base import waiting_up_to
from later_plugins.storage.opening import open_store
from later_plugins.streams.store import stream_store
from later_plugins.workflows.store import workflow_store
from tests.support.clock import Clock
from tests.support.servers import RedisServer
from tests.support.sim import Sim

GROW = "return call('INCR', prefix .. 'count')"


@pytest.fixture
def store(tmp_path):
    with RedisServer(tmp_path) as server, waiting_up_to(0):
        store = open_store(server.url())
        configure(store=store)
        yield store


def fill(store):
    store.client.config_set("maxmemory", 1)


def test_an_empty_namespace_is_identified(store):
    fill(store)
    assert store.id == open_store(store.client).id


def test_a_step_is_refused_before_its_first_write_even_if_that_frees(store, write):
    store.client.set("{later}:old", 1)
    fill(store)
    with pytest.raises(StoreUnavailable, match="maxmemory"):
        store.run(write)
    assert sorted(store.client.keys()) == [b"{later}:meta", b"{later}:old"]


def test_a_step_that_frees_may_write_first(store, lua):
    fill(store)
    assert store.run(lua(f"-- Full Redis: frees\n{GROW}")) == 1


def test_a_step_may_decide_by_its_request(store, lua):
    script = lua(f"-- Full Redis: decides\nif request.frees then allow_if_full() else refuse_if_full() end\n{GROW}")
    fill(store)
    with pytest.raises(StoreUnavailable):
        store.run(script)
    assert store.run(script, frees=True) == 1


def test_a_waiter_still_waits(store):
    fill(store)
    looks = iter([None, None, "found"])
    assert store.wait_for("topic", lambda: next(looks), None, "it", every=lambda: 0.01) == "found"


def test_a_mistyped_header_is_refused(store, lua):
    with pytest.raises(ValueError, match="write reads, frees or decides"):
        store.run(lua("-- Full Redis: read"))


def test_a_stream_takes_nothing_new_and_can_be_read_and_emptied(store):
    stream = Stream("orders")
    stream.publish_many([("placed", number) for number in range(3)])
    streams = stream_store(store)
    streams.take("orders", "billing", 2, {}, None, False)
    fill(store)
    with pytest.raises(StoreUnavailable):
        stream.publish("placed", 3)
    with pytest.raises(StoreUnavailable):
        streams.settle("orders", "billing", "mark_dead", [[0, 0, 1]], None, "a copy of the event would take room")
    assert [event.data for event in stream.replay()] == [0, 1, 2]
    assert streams.settle("orders", "billing", "ack", [[0, 1, 1]], None, None) == 2
    assert streams.compact("orders", None, False) == [2, False]
    assert streams.delete_group("orders", "billing")
    assert streams.compact("orders", 3, True) == [1, False]


def test_queries_are_answered(store):
    fill(store)
    assert totals(store, 0).unfinished == 0
    assert upcoming_jobs(store, 1) == active_batches(store, 1) == []


@pytest.fixture
def sim(store):
    sim = Sim(store, Clock())
    store.clock = sim.clock
    hosts.prefer(sim)
    sim.pump.beat()
    return sim


def test_a_batch_is_cancelled_and_cleared_but_not_retried(sim):
    with Batch() as batch:
        batch.add(sim.call(sim.task(), 1))
    batches = batch_store(sim.store)
    fill(sim.store)
    with pytest.raises(StoreUnavailable):
        batches.change(batch.id, "retry")
    batches.change(batch.id, "cancel")
    assert batches.status(batch.id).cancelled == 1
    assert batches.read(batch.id, "results", 0)["values"] == {}
    batches.change(batch.id, "clear")
    assert batches.status(batch.id) is None


def test_a_run_is_cancelled_but_not_retried(sim):
    workflow = Workflow("flow")
    workflow.step("only", sim.call(sim.task(), 1), delay=60)
    run, runs = workflow.start(), workflow_store(sim.store)
    fill(sim.store)
    assert runs.change(run.id, "cancel", claim=None).result["count"] == 1
    assert runs.read(run.id, [], most=1)[0].cancelled == 1
    with pytest.raises(StoreUnavailable):
        runs.change(run.id, "retry", claim=None)


def test_a_schedule_is_deleted_but_none_is_made(sim):
    task = sim.task()
    schedule = Schedule.create("often", "20s", sim.call(task, 1))
    fill(sim.store)
    with pytest.raises(StoreUnavailable):
        Schedule.create("another", "20s", sim.call(task, 2))
    schedule.delete()
    assert list(Schedule.list()) == []
