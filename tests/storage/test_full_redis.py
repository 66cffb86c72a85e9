import pytest

from later_plugins import Stream, configure
from later_plugins.cli.survey.base import survey
from later_plugins.core.errors import StoreUnavailable
from later_plugins.schedule.store import schedule_store
from later_plugins.storage.base import waiting_up_to
from later_plugins.storage.opening import open_store
from later_plugins.streams.store import stream_store
from tests.support.servers import RedisServer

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
        streams.settle("orders", "billing", "bury", [[0, 0, 1]], None, "a copy of the event would take room")
    assert [event.data for event in stream.replay()] == [0, 1, 2]
    assert streams.settle("orders", "billing", "ack", [[0, 1, 1]], None, None) == 2
    assert streams.compact("orders", None, False) == [2, False]
    assert streams.delete_group("orders", "billing")
    assert streams.compact("orders", 3, True) == [1, False]


def test_surveys_and_schedules_are_read(store):
    fill(store)
    assert survey(store).totals(0).unfinished == 0
    assert survey(store).upcoming(1) == survey(store).batches(1) == schedule_store(store).read(["any"]) == []
