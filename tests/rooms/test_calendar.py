"""Quotas that reset by the calendar, and rates as text."""

from datetime import datetime

import pytest

from later_plugins import ConfigurationError, WaitingRoom, WaitTimeout
from later_plugins.core.times import to_datetime
from later_plugins.rooms import decorating


def go_to(sim, time):
    """As after a time with no worker."""
    sim.clock.now = int(datetime.fromisoformat(time).timestamp() * 1000)
    sim.advance(0)


def daily(resets="daily at 00:00", times=10):
    decorating.named_rooms.clear()
    return WaitingRoom("gemini", times=times, resets=resets, timezone="America/Los_Angeles")


def send(sim, task, count):
    for number in range(count):
        sim.send(task, number)
    sim.drain()


@pytest.mark.parametrize(
    ("begins", "last_second", "ends"),
    [
        ("2027-03-14T00:00:00-08:00", "2027-03-14T23:59:59-07:00", "2027-03-15T00:00:00-07:00"),
        ("2027-11-07T00:00:00-07:00", "2027-11-07T23:59:59-08:00", "2027-11-08T00:00:00-08:00"),
    ],
    ids=["23 hours", "25 hours"],
)
def test_a_day_ends_at_midnight_however_long_it_is(sim, begins, last_second, ends):
    room = daily()
    task = sim.task(room)
    go_to(sim, begins)
    send(sim, task, 25)
    go_to(sim, last_second)
    assert len(sim.ran()) == 10
    assert room.status().held_until == datetime.fromisoformat(ends)
    sim.advance(5)
    assert [to_datetime(time) for time, _ in sim.starts[10:]] == [datetime.fromisoformat(ends)] * 10


def test_the_day_does_not_open_at_the_first_start(sim):
    task = sim.task(daily())
    go_to(sim, "2027-06-01T15:00:00-07:00")
    send(sim, task, 1)
    go_to(sim, "2027-06-02T09:00:00-07:00")
    send(sim, task, 30)
    go_to(sim, "2027-06-02T15:00:01-07:00")
    assert len(sim.ran()) == 1 + 10


def test_days_without_a_worker_are_not_saved_up(sim):
    task = sim.task(daily())
    go_to(sim, "2027-06-01T15:00:00-07:00")
    send(sim, task, 50)
    go_to(sim, "2027-06-05T03:00:00-07:00")
    assert len(sim.ran()) == 20


@pytest.mark.parametrize(("resets", "more"), [("daily at 09:00", 2), ("daily at 12:00", 12), ("0 0 * * *", 2)])
def test_a_new_rule_counts_what_was_spent_since_its_own_last_reset(sim, resets, more):
    task = sim.task(daily(), name="ask")
    go_to(sim, "2027-06-01T10:00:00-07:00")
    send(sim, task, 10)
    sim.task(daily(resets, times=12), name="ask")
    go_to(sim, "2027-06-01T13:00:00-07:00")
    send(sim, task, 20)
    assert len(sim.ran()) == 10 + more


def test_a_caller_in_place_needs_no_worker_to_learn_of_a_reset(sim):
    room = daily(times=1)
    for day in ("01", "02"):
        go_to(sim, f"2027-06-{day}T12:00:00-07:00")
        with room.enter(timeout=0):
            pass
        with pytest.raises(WaitTimeout), room.enter(timeout=0):
            pass


def test_only_the_count_of_a_calendar_can_be_overridden(sim):
    room = daily()
    task = sim.task(room)
    room.set_limit(times=3)
    send(sim, task, 5)
    assert len(sim.ran()) == 3
    with pytest.raises(ConfigurationError, match="resets"):
        room.set_limit(rate="5/h")


@pytest.mark.parametrize(
    ("text", "times", "period"),
    [("5000/h", 5000, "1h"), (" 10 Per Second", 10, 1), ("20/5m", 20, 300), ("5,000/hour", 5000, 3600)],
)
def test_a_rate_is_its_times_and_period(text, times, period):
    assert WaitingRoom(rate=text).rule == WaitingRoom(times=times, period=period).rule


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"rate": "5/s", "times": 5}, "give it or them"),
        ({"rate": 5}, "not a rate"),
        ({"resets": "daily at 00:00", "timezone": "UTC"}, "goes with times="),
        ({"rate": "5/d", "resets": "daily at 00:00", "timezone": "UTC"}, "takes the place of"),
        ({"times": 5, "resets": "now and then"}, "resets="),
        ({"times": 5, "resets": "daily at 00:00", "timezone": "Mars"}, "unknown"),
        ({"rate": "5/d", "timezone": "UTC"}, "the zone of resets="),
    ],
)
def test_what_cannot_be_meant_is_refused(options, words):
    with pytest.raises(ConfigurationError, match=words):
        WaitingRoom(**options)
