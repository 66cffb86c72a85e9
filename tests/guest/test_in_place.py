"""Turns in place on the virtual clock, and the store's step for a caller whose job holds the slot."""

import asyncio
from datetime import timedelta

import pytest
from celery import Celery

import later_celery
from later_plugins import WaitingRoom, call, defer
from later_plugins.rooms.store import room_store

app = Celery("in place", broker="memory://", set_as_current=False)
room = WaitingRoom("in place", times=2, period="1h", concurrency=1, cost="cost")
seen = []


@room
def fetch(cost):
    seen.append(cost)


@room
async def fetch_async(cost):
    seen.append(cost)


@room
def job(cost, then):
    fetch(then)


@room
async def async_job(cost):
    await asyncio.gather(fetch_async(1), fetch_async(1))


@app.task(bind=True, shared=False)
@WaitingRoom(times=1, period="1h", key=lambda shop: shop)
async def async_task(self, shop):
    seen.append((shop, self.request.id))


@pytest.fixture(autouse=True)
def nothing_seen():
    seen.clear()


def test_a_body_inside_its_jobs_slot_waits_for_the_rate(later):
    start = later.now
    defer(call(job, 1, 2)).result()
    assert seen == [2]
    assert later.now - start >= timedelta(hours=1)


def test_async_bodies_inside_a_job_take_their_turns(later):
    start = later.now
    defer(call(async_job, 1)).result()
    assert seen == [1, 1]
    assert later.now - start >= timedelta(hours=1)


def test_a_body_that_can_never_fit_fails_its_job(later):
    with pytest.raises(Exception, match="a cost of 3 is more than the whole capacity"):
        defer(call(job, 1, 3)).result()
    assert seen == []


def test_an_async_task_that_its_key_parks_runs_once_its_turn_comes(later):
    start = later.now
    first = async_task.delay("a")
    second = defer(later_celery.call(async_task, "a"))
    second.result()
    later.advance("2h")
    assert sorted(seen) == sorted([("a", first.id), ("a", second.id)])
    assert later.now - start >= timedelta(hours=1)


def test_a_holder_pays_the_rate_alone(store, clock):
    def pass_through(cost):
        return room_store(store).pass_through({"r": room.rule}, "r:", cost * 1_000, "holder")

    assert room_store(store).pass_through({"r": room.rule}, "r:", 1_000) is None
    assert pass_through(2) == {"started": clock.now, "charge": 1}
    assert pass_through(1).keys() == {"wait"}
    assert pass_through(3) is None
