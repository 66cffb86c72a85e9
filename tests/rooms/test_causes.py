"""What a status says of each key: its limit, what holds it, and when its backlog will be gone."""

from collections import Counter
from datetime import timedelta

import pytest

from later_plugins import Breaker, RetryAfter, WaitingRoom, defer
from later_plugins.core.errors import ConfigurationError
from later_plugins.core.times import to_datetime
from later_plugins.rooms.queries import known_rooms
from later_plugins.rooms.store import room_store
from tests.support.leaks import contents


def send(sim, task, key, count=1, **options):
    return [defer(sim.call(task, n, key).set(**options)) for n in range(count)]


def left(sim, time):
    return (time - to_datetime(sim.clock.now)).total_seconds()


def held(sim, name):
    return {cause: count for cause, count in known_rooms(sim.store)[name].keys_by_cause().items() if count}


def test_each_cause_is_told_apart_counted_and_cleared(sim):
    room = WaitingRoom("crm", times=100, period=60, concurrency=1, key="key", breaker=Breaker(1, "5m"))
    task = sim.task(room)
    room.set_limit(times=1, key="limit")
    for key in ("limit", "concurrency", "retry_after", "provider", "breaker"):
        send(sim, task, key, 3)
    running = {job.sent.args[1]: job for job in sim.started()}
    running["retry_after"].postpone(RetryAfter(120))
    running["provider"].inside(room.observe, remaining=0, reset=90)
    running["breaker"].finish(state="failed", error=ValueError("down"))
    for key in ("limit", "provider"):
        running[key].finish()
    room.pause(key="paused")
    send(sim, task, "paused")
    send(sim, task, "no_worker", queue="nowhere")
    assert sim.started() == []

    found = {status.key: status for status in room.keys()}  # noqa: SIM118
    assert len(found) == 7
    assert all(status.cause == key and status.reason for key, status in found.items())
    assert {key: left(sim, status.held_until) for key, status in found.items() if status.held_until} == {
        "limit": 60,
        "retry_after": 120,
        "provider": 90,
        "breaker": 300,
    }
    assert held(sim, "crm") == dict.fromkeys(found, 1)
    assert room.status(key="breaker") == found["breaker"]

    room.resume()
    room.reset_limit()
    running["concurrency"].finish()
    sim.queues.append("nowhere")
    sim.advance("5m")
    assert (room.keys(), held(sim, "crm")) == ([], {})
    sim.clock.advance(2 * 3_600_000)
    sim.advance("1s")
    assert not [name for name in contents(sim.store) if "room-" in name or "room_keys" in name]


def test_a_key_shows_its_own_limit(sim):
    room = WaitingRoom("crm", times=10, period=60, key="key")
    sim.task(room)
    room.set_limit(times=5)
    room.set_limit(times=2, concurrency=1, key=7)
    [status] = room.keys()
    assert (status.key, status.limit, status.declared) == ("7", "2 in 1m (sliding), 1 at once", "10 in 1m (sliding)")
    assert status.override == "times 2, concurrency 1"
    assert room.status(key=8).limit == "5 in 1m (sliding)"


def test_a_key_that_another_room_holds_names_it_but_a_shared_room_blames_no_tenant(sim):
    tenants, shared = WaitingRoom("crm", times=9, period=60, key="key"), WaitingRoom("all", times=9, period=60)
    task = sim.task(tenants, shared)
    tenants.pause(key="a")
    send(sim, task, "a")
    assert (tenants.status(key="a").cause, shared.status().cause) == ("paused", None)
    tenants.resume(key="a")
    shared.pause("1m")
    status = tenants.status(key="a")
    assert (status.cause, status.held_by) == ("paused", "all")
    assert (held(sim, "crm"), held(sim, "all")) == ({}, {"paused": 1})


@pytest.mark.parametrize("limits", [{"times": 10_000, "period": 60}, {"concurrency": 1}])
@pytest.mark.parametrize("key", [None, "key"])
def test_the_drain_time_follows_the_measured_pace(sim, limits, key):
    room = WaitingRoom("api", key=key, **limits)
    task = sim.task(room)
    for n in range(70):
        send(sim, task, n % 10)
    assert room.status().drains_at is None
    for _ in range(10):  # one slot, and ten seconds a job
        job = sim.take()
        job.start()
        sim.advance("10s", each=lambda: job.renew())  # noqa: B023
        job.finish()
    assert left(sim, room.status().drains_at) == pytest.approx(600, rel=0.2)


def test_keys_are_paged_by_longest_wait_and_searched_and_idle_ones_are_left_out(sim):
    room = WaitingRoom("crm", times=1, period="1h", key="key")
    task = sim.task(room)
    for key in ("idle", "Zed", *(f"t{n}" for n in range(5)), "a/b"):
        send(sim, task, key)
    sim.drain()
    send(sim, task, "Zed")
    sim.clock.advance(1_000)
    for n in range(5):
        send(sim, task, f"t{n}")
    sim.clock.advance(1_000)
    send(sim, task, "a/b")
    room.pause("1m", key=("x", 1))
    room.pause("1s", key="briefly")
    sim.clock.advance(1_000)

    known = known_rooms(sim.store)["crm"]
    first = known.keys(3)
    assert [status.key for status in first.keys] == ["Zed", "t0", "t1"]
    assert first.keys[0].oldest_wait == timedelta(seconds=3)
    room.cancel(key="t1")  # the key that the page ended with
    rest = known.keys(5, first.after)
    assert ([status.key for status in rest.keys], rest.after) == (["t2", "t3", "t4", "a/b", ("x", "1")], None)
    assert [status.key for status in room.keys(" zE")] == ["Zed"]
    assert room.keys("%") == []
    with pytest.raises(ConfigurationError, match="not where a page"):
        known.keys(after="x")


@pytest.mark.parametrize("store", ["redis", "sqlite"], indirect=True)
def test_reading_changes_nothing(sim):
    room = WaitingRoom("crm", times=1, period=10, key="key")
    send(sim, sim.task(room), "a", 3)
    sim.drain()
    sim.clock.advance(11_000)  # so the log has a start to drop

    def everything():
        if sim.store.kind == "redis":
            return {key: sim.store.client.dump(key) for key in sim.store.client.scan_iter()}
        with sim.store.step(write=False) as step:
            return list(step.connection.iterdump())

    before = everything()
    assert (room.status(key="a").available, room.status().waiting, len(room.keys())) == (1, 2, 1)
    assert everything() == before


def test_a_key_shows_what_the_provider_reports(sim):
    planned = WaitingRoom("planned", rate="1000/m", key="key", provider="github")
    send(sim, sim.task(planned), "a")
    [first] = sim.started()
    report = {"need": first._start.verdict.needs[0], "size": 600_000, "period": 3_600_000, "remaining": 599_000}
    room_store(sim.store).report(first.sent.id, first.token, [report | {"reset": 3_600_000}])
    status = planned.status(key="a")
    assert (status.reported, status.limit) == ("600 in 1h", "10 in 1m (sliding)")


@pytest.mark.parametrize("store", ["redis", "sqlite"], indirect=True)
def test_a_key_shows_what_it_has_learned(sim):
    room = WaitingRoom("legacy", rate="100/s", key="key", adaptive=True)
    send(sim, sim.task(room), "a", 80)
    accepted = Counter()

    def ten_a_second():
        for job in sim.started():
            accepted[sim.clock.now // 1_000] += 1
            if accepted[sim.clock.now // 1_000] > 10:
                job.postpone(RetryAfter(1))
            else:
                job.finish()

    sim.advance("5s", each=ten_a_second)
    status = room.status(key="a")
    assert float(status.learned.split()[0]) < 50
    assert int(status.limit.split()[0]) < 50
    assert status.declared.startswith("100 in 1s")
    assert room.status(key="b").learned is None
