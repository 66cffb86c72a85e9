"""Calls and commands that read many things take few round trips to Redis, however many things there are."""

import pytest
from click.testing import CliRunner

from later_plugins import Batch, BatchResults, Schedule, Stream, WaitingRoom, Workflow, defer, find_jobs
from later_plugins.cli.main import main
from later_plugins.metrics import Collector
from later_plugins.rooms.queries import KnownRoom, known_rooms
from later_plugins.storage.lockstep import read_each
from later_plugins.streams.store import stream_store

pytestmark = [
    pytest.mark.filterwarnings("ignore::later_plugins.schedule.deferred.NoWorkerWarning"),
    pytest.mark.parametrize("store", ["redis"], indirect=True),
]


@pytest.fixture
def trips(store, monkeypatch):
    """How many times a call writes to the store's connections, once Redis has its scripts."""
    kind, sent = store.client.connection_pool.connection_class, []
    send = kind.send_packed_command
    monkeypatch.setattr(kind, "send_packed_command", lambda *args, **more: sent.append(1) or send(*args, **more))

    def count(call):
        call()
        sent.clear()
        call()
        return len(sent)

    return count


def fill_rooms(sim, numbers):
    for number in numbers:
        task = sim.task(WaitingRoom(f"room {number}", times=1, period="1h", key="key" if number % 2 else None))
        for value in range(3):
            defer(sim.call(task, value, "acme"))
        Stream(f"stream {number}").publish("made")
    sim.drain()


def command(*words):
    def run():
        result = CliRunner().invoke(main, words)
        assert result.output
        assert isinstance(result.exception, SystemExit | None), result.exception

    return run


def test_more_rooms_and_streams_take_no_more_round_trips(sim, trips):
    reads = {words: command(*words.split()) for words in ("rooms", "top --once", "doctor", "stream list")}
    reads["metrics"] = lambda: list(Collector().collect())
    fill_rooms(sim, range(2))
    few = {name: trips(read) for name, read in reads.items()}
    fill_rooms(sim, range(2, 22))
    growth = {name: trips(read) - few[name] for name, read in reads.items()}
    assert max(growth.values()) <= 5, growth


def test_reading_together_gives_what_reading_alone_does(sim, store):
    fill_rooms(sim, range(4))
    rooms = list(known_rooms(store).values()) * 15
    alone = [room.document() for room in rooms]
    assert list(read_each(store, KnownRoom.document, rooms)) == alone
    store.client.script_flush()
    assert list(read_each(store, KnownRoom.document, rooms)) == alone


def test_a_read_of_many_steps_is_finished_and_an_error_reaches_the_caller(sim, store):
    Stream("orders").publish_many(("made", number) for number in range(30))

    def read(count):
        return [stream_store(store).read("orders", start, 1)["events"][0][0] for start in range(count)]

    assert list(read_each(store, read, [30, 0, 2])) == [list(range(30)), [], [0, 1]]
    with pytest.raises(IndexError):
        list(read_each(store, read, [1, 31]))


def test_large_reads_go_by_pages(sim, trips):
    size, plain = 300, sim.task()
    room = WaitingRoom("crm", times=1, period="1h", key="key")
    limited, workflow, stream = sim.task(room), Workflow("wide"), Stream("orders")
    with Batch() as batch:
        batch.extend(sim.call(plain, number) for number in range(size // 3))
    for number in range(size // 6):
        workflow.step(f"step{number}", sim.call(plain, number))
        Schedule.create(f"user {number}", "1h", sim.call(plain))
    run = workflow.start()
    sim.drain()
    with Batch() as waiting:
        waiting.extend(sim.call(limited, number, number) for number in range(size))
    stream.publish_many(("made", number) for number in range(size))
    most = {
        BatchResults(batch.id).results: 1,
        command("db", "check"): 2 * size,
        run.status: 2,
        run.results: 2,
        room.status: 2,
        room.keys: 8,
        lambda: list(Schedule.list()): 3,
        lambda: list(stream.replay()): 1,
        lambda: list(find_jobs(state="waiting")): 5,
        find_jobs(state="waiting").count: 1,
    }
    assert not {read: found for read, bound in most.items() if (found := trips(read)) > bound}
