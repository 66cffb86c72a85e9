"""A store whose transactions can conflict runs a step again. Here every step is rolled back once, and then made."""

import copy
import inspect
from contextlib import contextmanager

import pytest

from later_plugins import Batch, BatchResults, Schedule, Stream, Workflow, emit, journal, on
from later_plugins.batches.sql.store import SqliteBatches
from later_plugins.jobs.replies import Stepped
from later_plugins.schedule.sql.store import SqliteSchedules
from later_plugins.streams import subscriptions
from later_plugins.streams.sql.store import SqliteStreams
from later_plugins.workflows.sql.store import SqliteWorkflows

pytestmark = pytest.mark.parametrize("store", ["sqlite"], indirect=True)


def comparable(reply):
    return (reply.result, reply.outgoing) if isinstance(reply, Stepped) else reply


@pytest.fixture
def repeated(sim, monkeypatch):
    """The names of the methods that were run twice, with the same reply and with their arguments left alone."""
    names, real_step = set(), sim.store.step

    @contextmanager
    def undone_step(*schemas, **options):
        with real_step(*schemas, **options) as step:
            yield step
            step.connection.rollback()

    def twice(method):
        def run(self, *args, **kwargs):
            given = copy.deepcopy((args, kwargs))
            with monkeypatch.context() as patch:
                patch.setattr(sim.store, "step", undone_step)
                first = method(self, *args, **kwargs)
            assert (args, kwargs) == given
            second = method(self, *args, **kwargs)
            assert comparable(second) == comparable(first)
            names.add(method.__name__)
            return second

        return run

    for kind in (SqliteBatches, SqliteSchedules, SqliteStreams, SqliteWorkflows):
        for name, method in vars(kind).items():
            if inspect.isfunction(method) and not inspect.isgeneratorfunction(method):
                monkeypatch.setattr(kind, name, twice(method))
    monkeypatch.setattr(subscriptions, "declared", {})
    return names


def test_the_steps_of_a_batch(sim, repeated):
    invert = sim.task(body=lambda number: 1 / number)
    with Batch(on_complete=sim.call(sim.task(name="complete"))) as batch:
        batch.extend((number, sim.call(invert, number)) for number in (0, 2))
    sim.drain()
    results = BatchResults(batch)
    assert (results.results(), list(results.errors()), results.status().total) == ({"2": 0.5}, ["0"], 2)
    assert len(sim.ran("complete")) == 1
    assert repeated >= {"open", "add", "change", "status", "read"}


def test_the_steps_of_a_workflow(sim, repeated):
    workflow = Workflow("flow")
    workflow.step("build", sim.call(sim.task(body=lambda _: journal("charge", int, "7")), "build"))
    workflow.step("ship", sim.call(sim.task(), "ship"), after="build", wait_for="approved")
    run = workflow.start()
    sim.drain()
    emit("approved", correlation_id=run.id)
    sim.drain()
    run.retry()
    assert (run.status().state, sim.ran()) == ("succeeded", ["build", "ship"])
    assert repeated >= {"start", "change", "read", "journal", "emit"}


def test_the_steps_of_a_schedule(sim, repeated):
    Schedule.create("minutely", "1m", sim.call(sim.task(), "run"))
    sim.advance("1m")
    assert sim.ran() == ["run"]
    assert repeated >= {"edit", "look", "fire"}


def test_the_steps_of_a_stream(sim, repeated):
    orders = Stream("orders", max_events=10)
    for _ in range(3):
        orders.publish("order.paid")
    consumer = orders["billing"]
    first, second, third = consumer.take()
    assert (consumer.ack(first, third), consumer.nack(second)) == (2, 1)
    assert [(event.offset, event.deliveries) for event in consumer.take()] == [(1, 2)]
    on("paid", sim.call(sim.task()))
    emit("paid")
    sim.drain()
    assert len(sim.ran()) == 1
    assert repeated >= {"define", "append", "take", "settle", "poll", "dispatch"}
