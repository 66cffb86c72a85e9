"""Publishing and replaying, on every store."""

import threading
import tracemalloc
from datetime import timedelta

import pytest
import redis

from later_plugins import ConfigurationError, Event, SerializationError, Stream, emit
from later_plugins.core import settings
from later_plugins.storage.current import current_store

from .support import fill, offsets


def test_an_event_comes_back_with_every_field_as_it_was_published(orders, clock):
    data = {"big": 10**30, "none": None, "empty": [], "nested": {}, "text": "é\0😀\ud800", "float": 0.1 + 0.2}
    shop = Stream("orders", producer="shop")
    sent = shop.publish("order.créé", data, metadata={"ip": []}, correlation_id=7, causation_id="x")
    (read,) = orders.replay()
    assert read == sent == orders["g"].next() == Event.load(read.dump())
    assert (read.offset, read.type, read.data, read.metadata) == (0, "order.créé", data, {"ip": []})
    assert (read.correlation_id, read.causation_id, read.producer, read.id) == ("7", "x", "shop", "orders:0")
    assert read.timestamp.timestamp() * 1000 == clock.now


def test_data_is_an_empty_object_when_left_out_and_may_be_any_json(orders):
    orders.publish("a")
    orders.publish_many([("a", None), ("a", [1]), ("a", "text")])
    assert [event.data for event in orders.replay()] == [{}, None, [1], "text"]


def test_offsets_count_from_zero_and_outlive_the_events(orders):
    assert offsets(fill(orders, 1_203)) == list(range(1_203))
    assert orders.compact(before=1_203) == 1_203
    assert orders.publish("a").offset == 1_203
    assert offsets(orders.replay()) == [1_203]


def test_publishers_in_many_threads_get_each_offset_once(orders):
    got = []
    threads = [
        threading.Thread(target=lambda: got.extend([orders.publish("a").offset for _ in range(15)])) for _ in range(4)
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert sorted(got) == offsets(orders.replay()) == list(range(60))


def test_replay_takes_a_range_and_types_and_stops_at_the_end_that_it_began_with(orders):
    orders.publish_many((kind, {}) for kind in ["a.x", "b", "a.y", "a.z"])
    assert offsets(orders.replay(1, 3)) == [1, 2]
    assert offsets(orders.replay(start=1, types="a.*")) == [2, 3]
    assert offsets(orders.replay(start=9)) == offsets(Stream("other").replay()) == []
    assert [orders.publish("copy").offset for _ in orders.replay()] == [4, 5, 6, 7]


def test_replay_holds_one_page_at_a_time(tmp_path):
    settings.configure(store=tmp_path / "later.sqlite3")
    stream = Stream("big")
    stream.publish_many(("a", "x" * 1_000) for _ in range(15_000))
    tracemalloc.start()
    try:
        assert sum(1 for _ in stream.replay()) == 15_000
        assert tracemalloc.get_traced_memory()[1] < 5_000_000
    finally:
        tracemalloc.stop()


def test_large_events_are_read_in_smaller_pages(orders):
    orders.publish_many(("a", "x" * 1_000_000) for _ in range(10))
    assert offsets(orders.replay()) == offsets(orders["g"].take(100)) == list(range(10))


def test_a_delayed_event_appears_later_and_holds_up_nothing(orders, clock):
    late = orders.publish("late", delay="1m")
    orders.publish("prompt")
    assert late.due - late.timestamp == timedelta(minutes=1)
    assert offsets(orders.replay()) == offsets(orders["g"].take()) == [1]
    assert offsets(orders.history()) == [0, 1]
    orders["g"].ack(1)
    clock.advance(59_999)
    assert orders["g"].next() is None
    clock.advance(1)
    assert (orders["g"].next().deliveries, offsets(orders.replay())) == (1, [0, 1])


def test_events_that_fall_due_together_keep_their_order(orders, clock):
    for _ in range(12):
        orders.publish("late", delay="1m")
    assert orders["g"].take() == []
    clock.advance(60_000)
    assert offsets(orders["g"].take(12)) == list(range(12))


def test_publishing_while_handling_an_event_fills_in_its_lineage(orders):
    orders.publish("first")
    consumer = orders["g"]
    first = consumer.next()
    second = orders.publish("second")
    own = orders.publish("own", correlation_id="mine")
    consumer.ack(first)
    assert orders.publish("unrelated").causation_id is None
    with consumer.take(1)[0].handling():
        third = emit("third")
    assert (second.correlation_id, second.causation_id) == ("orders:0", "orders:0")
    assert (own.correlation_id, own.causation_id) == ("mine", "orders:0")
    assert (third.correlation_id, third.causation_id) == ("orders:0", "orders:1")
    assert emit("after").causation_id is None


def test_a_handling_block_keeps_its_lineage_to_its_end(orders):
    fill(orders, 3)
    consumer = orders["g"]
    [event] = consumer.take(1)
    outer = consumer.next()
    with event.handling():
        consumer.ack(event)
        assert emit("acknowledged").causation_id == event.id
    assert emit("between").causation_id == outer.id
    with event.handling():
        inner = consumer.next()
        assert emit("read").causation_id == inner.id
        consumer.ack(inner)
        assert emit("back").causation_id == event.id
    assert emit("after").causation_id is None


def test_acknowledging_an_offset_of_another_stream_keeps_the_lineage(orders):
    refunds = Stream("refunds")
    fill(orders, 1)
    fill(refunds, 1)
    refunds["g"].take()
    event = orders["g"].next()
    refunds["g"].ack(0)
    assert emit("caused").causation_id == event.id


@pytest.mark.parametrize(
    ("bad", "error", "message"),
    [
        (("a", {"at": {1}}), SerializationError, r"item 600: data\['at'\] is of type set"),
        (("a.*", {}), ConfigurationError, "item 600: .* only patterns"),
        ((" ", {}), ConfigurationError, "is empty"),
        ("ab", ConfigurationError, "item 600 is not one"),
    ],
)
def test_one_bad_item_keeps_all_of_publish_many_out(orders, bad, error, message):
    with pytest.raises(error, match=message):
        orders.publish_many([("a", {})] * 600 + [bad])
    assert orders.status().length == 0


def test_names_are_only_text_and_lose_their_outer_spaces(orders):
    names = ["a", "a:log", "a b", "{a}", "a%20b", "é'\"*"]
    for name in names:
        Stream(f" {name} ").publish(" t ", name)
    assert [stream.name for stream in Stream.all()] == sorted(names)
    assert [(Stream(name)[name].next().data, *Stream(name).status().groups) for name in names] == [
        (name, name) for name in names
    ]
    assert next(Stream("a").replay()).type == "t"


@pytest.mark.parametrize("name", ["orders", "events"])
def test_an_append_whose_reply_is_lost_is_written_once(redis_url, monkeypatch, name):
    settings.configure(store=redis_url)
    stream, client = Stream(name), current_store().client
    stream.publish("first")
    real, replies = client.execute_command, []

    def lose_the_first_reply(*arguments):
        replies.append(real(*arguments))
        if len(replies) == 1:
            raise redis.ConnectionError
        return replies[-1]

    monkeypatch.setattr(client, "execute_command", lose_the_first_reply)
    assert stream.publish("second").offset == 1
    assert [event.type for event in stream.replay()] == ["first", "second"]


def test_streams_work_through_a_client_that_decodes_and_after_its_scripts_are_flushed(redis_url):
    with redis.Redis.from_url(redis_url, decode_responses=True) as client:
        settings.configure(store=client)
        stream = Stream("é")
        consumer = stream["g"]
        for _ in range(2):
            sent = stream.publish("a", "é")
            assert (consumer.next(), consumer.ack(sent), Stream.all()[0].name) == (sent, 1, "é")
            client.script_flush()
