"""The right answers in corners where the two stores could agree on a wrong one."""

from datetime import datetime, timezone

import pytest

from later_plugins import Batch, BatchResults, Breaker, ConfigurationError, Stream, WaitingRoom, defer
from later_plugins.core.durations import HOUR
from later_plugins.rooms import decorating


@pytest.mark.parametrize("breakers", [[Breaker(1, 5), Breaker(3, 9)], [Breaker(3, 9), Breaker(1, 5)]])
def test_of_two_live_breakers_the_stricter_holds(sim, breakers):
    for breaker in breakers:
        decorating.named_rooms.clear()
        room = WaitingRoom("api", times=99, period=1, breaker=breaker)
        task = sim.task(room, body=lambda _: 1 / 0, name="task")
    for number in range(3):
        sim.send(task, number)
        sim.drain()
    sim.advance(20)
    assert sim.times() == [0, 5, 14]


@pytest.mark.parametrize("ended", [False, True])
def test_a_key_that_is_another_members_id_is_refused_and_the_rest_are_added(sim, ended):
    task = sim.task()
    with Batch() as batch:
        first = batch.add(sim.call(task, "first"))
        if ended:
            sim.drain()
            sim.clock.advance(2 * HOUR)
        sim.tick()
        with pytest.raises(ConfigurationError, match=f"key='{first}' is the id"):
            batch.extend([(first, sim.call(task, "clash")), ("other", sim.call(task, "other"))])
    sim.drain()
    assert BatchResults(batch.id).results() == {first: "first", "other": "other"}
    assert BatchResults(batch.id).status().total == 2


def test_a_deadline_counts_from_the_epoch_as_from_any_past_time(sim):
    times = [datetime.fromtimestamp(second, timezone.utc) for second in (0, 1)]
    assert [defer(sim.call(sim.task()), at=at, deadline="1h").status() for at in times] == ["expired"] * 2


def test_of_groups_that_hold_back_the_same_event_the_first_by_name_is_named(sim):
    orders = Stream("orders", max_events=1)
    for group in ("mail", "billing", "search"):
        orders.rewind(group)
    orders.publish_many([("created", 1), ("created", 2)])
    assert orders.status().held_by == "billing"
