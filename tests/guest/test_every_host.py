"""Turns in place, and what ``key`` sees, on real workers of every host."""

from itertools import pairwise

import pytest

from tests.support.waiting import wait_until

SETUPS = ["celery-redis-redis", "rq-redis-redis", "local-sqlite-sqlite"]
pytestmark = pytest.mark.parametrize("shared", SETUPS, indirect=True)


def test_a_plain_job_takes_a_turn_for_each_limited_function_that_it_calls(rig):
    rig.send("plain_steps", 3)
    times = [rig.notes("step", 1, value=f"plain {number}")[0]["time"] for number in range(3)]
    assert min(later - earlier for earlier, later in pairwise(times)) > 0.2


def test_a_turn_in_place_is_not_held_up_by_parked_jobs_that_no_worker_is_free_for(rig):
    for number in range(4):
        rig.send("steps", number)
    for number in range(4):
        assert len(rig.notes("step", 1, value=number)) == 1


def test_a_body_inside_its_jobs_slot_pays_the_rate_and_does_not_wait_for_the_slot(rig):
    rig.send("holds_the_slot", "first")
    rig.notes("holding", 1)
    rig.send("holds_the_slot", "second")
    rig.release("first")
    rig.release("second")
    assert rig.values("in slot", 4) == ["first", "first", "second", "second"]
    assert rig.jobs.slot.status().available == 10 - 6


def test_outside_a_worker_a_direct_call_is_a_plain_call(rig):
    before = rig.jobs.slot.status().available
    rig.jobs.in_slot("direct")
    assert "direct" in rig.values("in slot")
    assert rig.jobs.slot.status().available == before


def test_a_key_sees_the_arguments_that_a_decorator_above_the_room_gives_the_body(rig):
    for shop, page in [("a", 1), ("a", 2), ("b", 2)]:
        rig.send("pages", shop, page)
    rig.notes("pages", 1, value=["b", 2])
    wait_until(lambda: rig.jobs.pages_room.status(key="a").waiting == 1, 60, "one job to be parked")
    wait_until(lambda: [shop for shop, _ in rig.values("pages") if shop == "a"] == ["a"], 60, "the other to run")
    assert rig.notes("swallowed") == []


def test_no_key_function_runs_in_the_parent_for_a_schedule_or_a_subscriber(rig):
    rig.later.emit("guest.came")
    rig.notes("tick", 1)
    rig.notes("heard", 1)
    for value in ("scheduled", "guest.came"):
        assert rig.parent.pid not in {note["pid"] for note in rig.notes("key function", 1, value=value)}
