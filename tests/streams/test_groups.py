"""Consumer groups, on every store."""

import threading

import pytest

from later_plugins import ConfigurationError, Stream
from later_plugins.core import settings
from later_plugins.streams.store import stream_store
from tests.support.leaks import contents
from tests.support.waiting import wait_until

from .support import fill, offsets


def test_groups_are_independent_and_consumers_of_one_share_its_events(orders):
    fill(orders, 4)
    one, two = orders["a"], orders.consumer("a")
    assert offsets([one.next(), two.next(), one.next()]) == [0, 1, 2]
    assert offsets(orders["b"]) == [0, 1, 2, 3]
    assert offsets(two) == [3]


def test_consumers_in_many_threads_get_each_event_once(orders):
    fill(orders, 200)
    got = []

    def consume():
        while events := orders["g"].take(7):
            got.extend(events)
            orders["g"].ack(*events)

    threads = [threading.Thread(target=consume) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert (sorted(offsets(got)), orders.lag("g")) == (list(range(200)), 0)


def test_an_event_comes_back_after_its_lease_unless_it_is_extended(orders, clock):
    fill(orders, 2)
    consumer = orders.consumer("g", lease="10s")
    slow, _ = consumer.take()
    clock.advance(9_999)
    assert consumer.next() is None
    assert consumer.extend(slow)
    clock.advance(1)
    assert [(event.offset, event.deliveries) for event in consumer.take()] == [(1, 2)]
    clock.advance(9_999)
    assert offsets(consumer.take()) == [0]


def test_a_consumer_that_lost_its_lease_can_only_acknowledge(orders, clock):
    fill(orders, 1)
    stale = orders["g"].next()
    clock.advance(30_000)
    assert orders["g"].next() == stale
    assert (orders["g"].extend(stale), orders["g"].nack(stale), orders["g"].next()) == (False, 0, None)
    assert (orders["g"].ack(stale), orders["g"].ack(stale), orders.lag("g")) == (1, 0, 0)


def test_acknowledging_out_of_order_skips_nothing(orders, clock):
    fill(orders, 8)
    consumer = orders["g"]
    events = consumer.take(6)
    assert consumer.ack(events[5], events[2], events[3], 7) == 3  # 7 was never delivered
    assert orders.lag("g") == 5
    clock.advance(30_000)
    assert offsets(consumer.take()) == [0, 1, 4, 6, 7]


def test_an_event_of_another_stream_is_refused(orders):
    fill(orders, 1)
    orders["g"].next()
    with pytest.raises(ConfigurationError, match="other:0 is not from the stream 'orders'"):
        orders["g"].ack(Stream("other").publish("a"))
    assert orders.lag("g") == 1


def test_an_event_that_is_given_back_returns_after_the_delay(orders, clock):
    fill(orders, 2)
    consumer = orders["g"]
    consumer.nack(consumer.next(), delay="1m")
    assert consumer.ack(*consumer.take()) == 1
    clock.advance(59_999)
    assert consumer.next() is None
    clock.advance(1)
    assert consumer.next().offset == 0


def test_after_its_last_delivery_an_event_is_dead_until_revived(orders, clock):
    fill(orders, 3)
    consumer = orders.consumer("g", max_deliveries=2)
    consumer.nack(*consumer.take(2))
    consumer.nack(consumer.take(2)[0], reason="no such customer")
    clock.advance(30_000)
    assert offsets(orders["g"].take()) == [2]  # the limit is the group's
    assert [(dead.offset, dead.data, dead.deliveries, dead.reason) for dead in consumer.dead()] == [
        (0, {"n": 0}, 2, "no such customer"),
        (1, {"n": 1}, 2, "it was not acknowledged in time"),
    ]
    assert (orders.lag("g"), orders.status().groups["g"].dead) == (1, 2)
    assert (consumer.revive(1, 2), consumer.discard(), consumer.dead()) == (1, 1, [])
    assert [(event.offset, event.deliveries) for event in consumer.take()] == [(1, 1)]


def test_a_dead_event_outlives_the_log_and_leaves_nothing_once_done(orders, store):
    fill(orders, 620)
    consumer = orders.consumer("g", max_deliveries=1)
    consumer.nack(*consumer.take(1_000))
    assert (orders.compact(), consumer.revive()) == (620, 620)
    events = consumer.take(1_000)
    assert sorted(event.data["n"] for event in events) == list(range(620))
    assert consumer.ack(*events) == 620
    assert not [name for name in contents(store) if any(part in name for part in ("held", "due", "copies", "runs"))]


TYPES = ["order", "order.created", "order.item.added", "orderXcreated", "user.created", "aba", "[a]%.", "é.1"]


@pytest.mark.parametrize(
    ("types", "expected"),
    [
        ("order.*", [1, 2]),
        ("*.created", [1, 4]),
        ("order", [0]),
        ("order.created", [1]),
        (" user.* , order ", [0, 4]),
        (["o*.*.a*d", "[a]%."], [2, 6]),
        ("ab*ba", []),
        ("é*", [7]),
    ],
)
def test_types_are_matched_by_wildcard(orders, types, expected):
    orders.publish_many((kind, {}) for kind in TYPES)
    consumer = orders.consumer("g", types=types)
    events = consumer.take()
    assert offsets(events) == offsets(orders.replay(types=types)) == expected
    consumer.ack(*events)
    assert orders.lag("g") == 0


def test_a_read_goes_past_any_number_of_other_types_in_bounded_steps(orders, store):
    fill(orders, 1_200, "noise")
    orders.publish("wanted")
    assert stream_store(store).take("orders", "g", 1, {"types": "wanted"}, None, False)["events"] == []
    assert orders.status().groups["g"].position == 500
    assert orders["g"].next().offset == 1_200


def test_consumers_of_one_group_cannot_disagree_on_its_types(orders):
    orders.consumer("g", types="a").next()
    orders.publish("b")
    with pytest.raises(ConfigurationError, match=r"reads the types \['a'\], not \['b'\].*replace=True"):
        orders.consumer("g", types="b").next()
    assert orders.consumer("g", types="b", replace=True).next().type == "b"


def test_rewinding_delivers_everything_from_there_once_more(orders, clock):
    fill(orders, 1_300)
    consumer = orders.consumer("g", max_deliveries=1)
    events = consumer.take(2_000)
    consumer.ack(*events[1:600])
    consumer.nack(events[700])
    assert (orders.rewind("g", to=5), orders.lag("g"), consumer.dead()) == (5, 1_296, [])
    assert offsets(consumer.take(2_000)) == list(range(5, 1_300))
    assert (orders.rewind("g"), orders.lag("g")) == (0, 1_300)
    assert (orders.rewind("g", to=1_300), orders.lag("g")) == (1_300, 0)
    with pytest.raises(ConfigurationError, match="past the end"):
        orders.rewind("g", to=1_301)


def test_rewinding_makes_a_new_group_and_warns_if_its_name_looks_mistyped(orders, caplog):
    fill(orders, 3)
    assert (orders.rewind("analytics", to=2), orders.rewind("billing", to=1), orders.rewind("analytics")) == (2, 1, 0)
    assert caplog.messages == []
    assert orders.rewind("analytcs", to=1) == orders.rewind("analytcs", to=1) == 1
    [warning] = caplog.messages
    assert "delete_group('analytcs')" in warning
    assert warning.endswith("did you mean 'analytics'?")
    assert {name: group.lag for name, group in orders.status().groups.items()} == {
        "analytcs": 2,
        "analytics": 3,
        "billing": 2,
    }


def test_a_deleted_group_starts_afresh(orders):
    fill(orders, 2)
    consumer = orders["g"]
    consumer.take()
    assert (orders.delete_group("g"), orders.delete_group("g"), orders.status().groups) == (True, False, {})
    assert orders.lag("g") == 2
    assert offsets(consumer.take()) == [0, 1]


def test_a_blocked_read_sleeps_until_it_is_notified(store, monkeypatch):
    settings.configure(store=store)
    monkeypatch.setattr("later_plugins.streams.consumer.LONGEST_SLEEP", 600)
    streams, looks, got = stream_store(store), [], []
    real = streams.take
    monkeypatch.setattr(streams, "take", lambda *request: (real(*request), looks.append(1))[0])
    reader = threading.Thread(target=lambda: got.append(Stream("s")["g"].next(timeout=600)), daemon=True)
    reader.start()
    wait_until(lambda: len(looks) >= 3, 30, "the reader to listen")
    Stream("s").publish("a")
    reader.join(30)
    assert (offsets(got), len(looks)) == ([0], 4)


def test_a_blocked_read_ends_with_its_timeout_or_when_a_delayed_event_is_due(store):
    settings.configure(store=store)
    stream = Stream("s")
    assert stream["g"].next(timeout="20ms") is None
    stream.publish("a", delay="50ms")
    assert next(stream["g"].follow()).offset == 0
