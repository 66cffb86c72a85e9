"""Jobs whose key or cost is a function that no worker has yet been free to call."""

from datetime import timedelta

import pytest
from prometheus_client import CollectorRegistry

from later_plugins import WaitingRoom, defer, find_jobs
from later_plugins.metrics import Collector
from tests.cli.running import as_json, command, words

pytestmark = pytest.mark.parametrize("store", ["redis", "sqlite"], indirect=True)


@pytest.fixture(params=[{"key": lambda key: key}, {"cost": lambda cost: cost}], ids=["key", "cost"])
def room(request, sim):
    room = WaitingRoom("crm api", times=100, period=60, **request.param)
    task = sim.task(room, WaitingRoom("all", concurrency=5), name="sync")
    sim.jobs = [sim.send(task, number, "acme") for number in range(3)]
    assert sim.park() == []
    return room


def test_they_wait_in_each_of_their_rooms(sim, room):
    sim.clock.advance(5_000)
    assert (room.status().waiting, room.status().oldest_wait) == (3, timedelta(seconds=5))
    assert [(one["name"], one["waiting"]) for one in as_json("rooms")] == [("all", 3), ("crm api", 3)]
    assert find_jobs(room=room).count() == find_jobs(room="all", state="waiting").count() == 3
    assert find_jobs(room="?").count() == 0
    assert "to work out its key and cost" in words(command("inspect", sim.jobs[0]), "because")
    assert ("3 more jobs will have a key" in command("rooms", "keys", "crm api")) == bool(room.key)
    assert find_jobs(room=room).cancel() == 3
    assert room.status().waiting == 0


def test_they_are_counted_beside_jobs_that_have_their_key(sim, room):
    defer(sim.call("sync", 3, "acme"))
    assert room.status().waiting == find_jobs(room=room).count() == len(list(find_jobs(room=room))) == 4


def test_each_start_is_counted_once(sim, room):
    registry = CollectorRegistry()
    registry.register(Collector())
    assert registry.get_sample_value("later_room_waiting", {"room": "crm api"}) == 3
    sim.drain()
    assert registry.get_sample_value("later_room_starts_total", {"room": "crm api"}) == 3
    assert registry.get_sample_value("later_jobs_started_total", {"task": "sync"}) == 3
    assert "?" not in command("metrics")


def test_doctor_names_the_job_that_keeps_the_only_slot_from_them(sim):
    hung, job = defer(sim.call(sim.task(), 1)), sim.take()
    job.start()
    sim.send(sim.task(WaitingRoom("crm", times=100, period=60, key=lambda key: key)), 2, "acme")
    sim.park()
    end = sim.clock.now + 660_000
    while sim.clock.now < end:
        sim.clock.advance(10_000)
        job.renew()
        sim.pump.beat()
    [found] = [one for one in as_json("doctor", exit_code=1) if one["check"] == "rooms"]
    assert (found["room"], found["job"]) == ("crm", hung.id)
