"""``enter(park=True)``, on every host and however the job was sent."""

import asyncio
import itertools
from contextlib import suppress
from contextvars import Context

import pytest
from celery import Celery

import later_celery
import later_plugins
import later_rq
from later_plugins import RetryAfter, WaitingRoom, check_quota, defer, journal
from later_plugins.rooms.parking import MOST_STALLS
from tests.support.servers import free_port

app = Celery("parking", broker=f"redis://127.0.0.1:{free_port()}/0", set_as_current=False)
api = WaitingRoom("parking-api", times=1, period="10m", key="tenant")
single = WaitingRoom("parking-single", concurrency=1)
own = WaitingRoom("parking-own", times=100, period="1s")
starts, calls, clock = [], [], []


def fetch(name, page):
    calls.append((name, page, clock[0].now))
    return page


def fetch_in_turn(name, page):
    with api.enter("acme", park=True):
        return fetch(name, page)


def journal_inside(name):
    starts.append(name)
    for page in range(3):
        with api.enter("acme", park=True):
            journal(page, fetch, name, page)


def journal_outside(name):
    starts.append(name)
    for page in range(3):
        journal(page, fetch_in_turn, name, page)


@own
def in_a_room_of_its_own(name):
    journal_inside(name)


def swallowing(name):
    starts.append(name)
    for page in range(3):
        with suppress(BaseException), api.enter("acme", park=True):
            journal(page, fetch, name, page)


def awaiting(name):
    async def call(page):
        return fetch(name, page)

    async def pages():
        for page in range(3):
            async with api.enter("acme", park=True):
                await journal(page, call, page)

    starts.append(name)
    asyncio.run(pages())


@api
def in_the_same_room(name, tenant="acme"):
    starts.append(name)
    journal(0, fetch, name, 0)
    with api.enter(tenant, park=True):
        journal(1, fetch, name, 1)


def no_journal(name):
    starts.append(name)
    for page in range(2):
        fetch_in_turn(name, page)


def refused_once(name):
    starts.append(name)
    with api.enter("acme"):
        if starts.count(name) == 1:
            raise RetryAfter("1h")
        fetch(name, 0)


def one_at_a_time(name):
    starts.append(name)
    for page in range(2):
        with single.enter(park=True):
            calls.append((name, page, single.status().running))


@single
def holding_the_only_slot(name):
    with single.enter(timeout="1m"):
        calls.append((name, single.status().running))


PAGED = [journal_inside, journal_outside, in_a_room_of_its_own, swallowing, awaiting]
OTHERS = [in_the_same_room, no_journal, refused_once, one_at_a_time, holding_the_only_slot]
TASKS = {body: app.task(body) for body in [*PAGED, *OTHERS]}


@pytest.fixture(params=["delay", "enqueue", "celery", "rq", "plain"])
def send(request, later):
    starts.clear()
    calls.clear()
    clock[:] = [later]
    return {
        "delay": lambda body, name: TASKS[body].delay(name),
        "enqueue": lambda body, name: later.rq_queue.enqueue(body, name),
        "celery": lambda body, name: defer(later_celery.call(TASKS[body], name)),
        "rq": lambda body, name: defer(later_rq.call(body, name)),
        "plain": lambda body, name: defer(later_plugins.call(body, name)),
    }[request.param]


def minutes_between_calls():
    return [(second - first).total_seconds() / 60 for (*_, first), (*_, second) in itertools.pairwise(calls)]


@pytest.mark.parametrize("body", PAGED)
def test_each_call_is_made_once_in_order_and_each_wait_costs_one_start(later, send, body):
    for name in "abc":
        send(body, name)
    later.drain()
    assert (len(calls), api.status(key="acme").waiting, api.status(key="acme").running) == (1, 3, 0)

    later.advance("2h")
    assert [call[:2] for call in calls] == [(name, page) for name in "abc" for page in range(3)]
    assert minutes_between_calls() == [10] * 8
    assert len(starts) == 3 + 8


def test_a_job_may_enter_the_room_that_it_is_in(later, send):
    for name in "ab":
        send(in_the_same_room, name)
    later.advance("2h")
    assert sorted(call[:2] for call in calls) == [(name, page) for name in "ab" for page in range(2)]
    assert min(minutes_between_calls()) >= 10


def test_a_job_that_journals_nothing_ends_by_waiting_in_place(later, send, caplog):
    send(no_journal, "a")
    later.advance("4h")
    assert len(starts) == MOST_STALLS + 1
    assert calls[-1][:2] == ("a", 1)
    assert min(minutes_between_calls()) >= 10
    assert caplog.text.count("journaled nothing") == 1


@app.task(autoretry_for=(OSError,), max_retries=2 * MOST_STALLS, default_retry_delay=1)
def one_call_that_fails():
    fetch_in_turn("a", 0)
    if len(calls) <= 2 * MOST_STALLS:
        raise OSError


def test_parking_before_the_first_call_of_each_retry_repeats_nothing_and_is_not_counted(later, caplog):
    clock[:], calls[:] = [later], []
    one_call_that_fails.delay()
    later.advance("4h")
    assert minutes_between_calls() == [10] * 2 * MOST_STALLS
    assert "journaled nothing" not in caplog.text


def test_a_refusal_that_leaves_a_block_makes_the_job_wait(later, send):
    began = later.now
    send(refused_once, "a")
    later.advance("2h")
    assert [(made - began).total_seconds() for *_, made in calls] == [3_600]
    assert starts == ["a", "a"]


def test_a_slot_in_hand_is_held_for_its_block_only(later, send):
    another, turn = Context(), single.enter()
    another.run(turn.__enter__)
    send(one_at_a_time, "a")
    later.drain()
    assert (calls, single.status().waiting) == ([], 1)
    another.run(turn.__exit__, None, None, None)
    later.drain()
    assert calls == [("a", 0, 1), ("a", 1, 1)]
    assert (starts, single.status().running) == (["a", "a"], 0)


def test_a_job_never_waits_for_the_slot_that_it_holds(later, send):
    send(holding_the_only_slot, "a")
    later.drain()
    assert calls == [("a", 1)]


def test_outside_a_job_it_waits_in_place(later):
    clock[:], calls[:] = [later], []
    for page in range(2):
        fetch_in_turn("a", page)
    assert minutes_between_calls() == [10]


followed = WaitingRoom("parking-followed", times=1, period="10m", provider="http")


@app.task
def with_other_entries_each_time():
    starts.append("a")
    for page in range(2):
        with followed.enter(park=True):
            journal(f"{len(starts)}-{page}", calls.append, page)
            if len(starts) == 2:
                check_quota({"RateLimit-Remaining": "0", "RateLimit-Reset": "86400"})
                return


def test_a_block_that_was_no_replay_after_all_follows_its_provider(later):
    starts.clear()
    calls.clear()
    with_other_entries_each_time.delay()
    later.advance("1h")
    assert (calls, followed.status().available) == ([0, 0], 0)
