"""Retention and compaction, on every store."""

import pytest

from later_plugins import ConfigurationError, EventsMissed, Stream, emit
from later_plugins.core.durations import DAY, HOUR

from .support import fill, offsets


def test_publishing_applies_a_count_with_no_pump_alive(orders):
    orders.configure(max_events=3)
    fill(orders, 1_100)
    orders.publish("a")
    assert offsets(Stream("orders").replay()) == [1_098, 1_099, 1_100]


def test_publishing_applies_an_age_with_no_pump_alive(orders, clock):
    orders = Stream("orders", retention="1h")
    for _ in range(4):
        fill(orders, 2)
        clock.advance(HOUR // 2)
    assert offsets(orders.replay()) == [4, 5, 6, 7]


def test_a_pump_applies_an_age_to_a_stream_that_nobody_writes_to(sim):
    orders = Stream("orders", retention="1m")
    fill(orders, 1_100)
    sim.advance("59s")
    assert orders.status().length == 1_100
    sim.advance("1s")
    assert orders.status().length == 0


def test_what_a_group_needs_stays_until_it_has_finished(orders):
    orders.configure(max_events=1)
    consumer = orders["slow"]
    consumer.next()
    fill(orders, 5)
    events = consumer.take(3)
    consumer.ack(*events[1:])
    assert (orders.compact(), orders.status().length, orders.status().held_by) == (0, 5, "slow")
    consumer.ack(events[0])
    assert offsets(orders.replay()) == [3, 4]
    orders.delete_group("slow")
    assert (offsets(orders.replay()), orders.status().held_by) == ([4], None)


def test_a_delayed_event_is_kept_for_its_retention_from_when_it_is_due(orders, clock):
    orders.configure(retention="1h")
    orders.publish("a", delay="1d")
    clock.advance(DAY + HOUR - 1)
    assert orders.compact() == 0
    clock.advance(1)
    assert orders.compact() == 1


def test_compact_removes_what_every_group_has_finished_with(orders):
    fill(orders, 6)
    assert orders.compact() == 0  # with no group, nobody has had anything
    orders["a"].ack(*orders["a"].take(4))
    orders["b"].ack(*orders["b"].take(2))
    assert (orders.compact(before=1), orders.compact(), orders.compact(before=6)) == (1, 1, 0)
    assert offsets(orders["new"].take()) == [2, 3, 4, 5]


def test_a_group_is_told_once_of_what_was_removed_by_force(orders, clock):
    fill(orders, 10)
    consumer = orders["g"]
    consumer.take(2)
    assert orders.compact(before=7, force=True) == 7
    with pytest.raises(EventsMissed, match=r"5 event.* the group 'g'"):
        consumer.next()
    assert consumer.ack(*consumer.take()) == 3
    clock.advance(30_000)
    with pytest.raises(EventsMissed) as told:  # the two that were in hand
        consumer.next()
    assert (told.value.count, consumer.next(), orders.lag("g")) == (2, None, 0)


def test_force_after_zero_makes_a_count_a_hard_limit(orders):
    orders.configure(max_events=2, force_after=0)
    orders["g"].next()
    for _ in range(5):
        orders.publish("a")
    assert orders.status().length == 2
    with pytest.raises(EventsMissed):
        orders["g"].next()


def test_the_default_stream_keeps_a_week_and_waits_a_month_for_a_group(orders, clock):
    events = Stream("events")
    emit("old")
    clock.advance(7 * DAY)
    emit("held")
    assert offsets(events.replay()) == [1]
    events.rewind("abandoned")
    clock.advance(30 * DAY - HOUR)
    emit("later")
    assert (offsets(events.replay()), events.status().held_by) == ([1, 2], "abandoned")
    clock.advance(HOUR)
    emit("latest")
    assert offsets(events.replay()) == [2, 3]


def test_options_that_are_left_out_stay_and_none_clears_one(orders):
    Stream("orders", retention="1d", max_events=5).publish("a")
    Stream("orders", max_events=6).publish("a")
    assert (orders.status().retention.days, orders.status().max_events) == (1, 6)
    orders.configure(retention=None)
    assert (orders.status().retention, orders.status().max_events) == (None, 6)
    with pytest.raises(ConfigurationError, match="did you mean 'retention'"):
        orders.configure(retension="1d")
