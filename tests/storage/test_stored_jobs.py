"""On Redis an ended job moves from its hash to one string, and a room's running jobs are counted beside its record."""

import pytest

from later_plugins import WaitingRoom, defer
from later_plugins.jobs.store import job_store
from later_plugins.repair.walk import walk
from tests.support.leaks import contents

pytestmark = pytest.mark.parametrize("store", ["redis", "fakeredis"], indirect=True)


def keys_of(sim, job):
    return [name.partition(":")[0] for name in contents(sim.store) if name.endswith(f":{job.id}")]


def found(sim, *, repair=False):
    return {finding.kind for step in walk(sim.store, repair=repair) for finding in step}


@pytest.mark.parametrize(
    ("result", "key"), [(None, "ended"), ("", "ended"), ('a "line"\nand é', "ended"), ("x" * 600, "job")]
)
def test_a_result_of_any_size_is_read_until_the_job_expires(sim, result, key):
    job = defer(sim.call(sim.task(), result))
    assert keys_of(sim, job) == ["job"]
    sim.drain()
    assert (keys_of(sim, job), job.result()) == ([key], result)
    assert "value" not in vars(job_store(sim.store).read(job.id).job)
    sim.clock.advance(2 * 86_400_000)
    sim.drain()
    assert keys_of(sim, job) == []


def test_an_ended_job_whose_id_is_used_again_has_one_record(sim):
    jobs, job = job_store(sim.store), defer(sim.call(sim.task(), "first"))
    route = jobs.read(job.id).job.route
    sim.drain()
    draft = {"id": job.id, "task": "again", "route": route, "payload": "", "attempt": 1, "arrival": "token"}
    assert jobs.arrive(draft, ticketed=True, redelivered=False, slot_is_free=True).action == "run"
    stored = jobs.read(job.id)
    assert (keys_of(sim, job), stored.job.state, stored.value) == (["job"], "running", None)


@pytest.mark.parametrize("text", ["", "{not json", "[1]\n", '["task","route",3,{}]\n'])
def test_an_unreadable_ended_job_is_found_and_deleted(sim, text):
    job = defer(sim.call(sim.task(), 1))
    sim.drain()
    sim.store.client.set(f"{sim.store.prefix}ended:{job.id}", text)
    assert job_store(sim.store).read(job.id) is None
    assert found(sim, repair=True) == {"job"}
    assert (keys_of(sim, job), found(sim)) == ([], set())


@pytest.mark.parametrize("count", [None, "7", "many"])
def test_a_rooms_damaged_count_of_running_jobs_stops_no_job_and_is_repaired(sim, count):
    room, key = WaitingRoom("api", times=9, period=1), sim.store.prefix + "rooms:running"
    task = sim.task(room)
    defer(sim.call(task, 0))
    sim.started()
    assert room.status().running == 1
    sim.store.client.delete(key) if count is None else sim.store.client.hset(key, "api", count)
    assert found(sim, repair=True) == {"count"}
    found(sim, repair=True)
    assert (int(sim.store.client.hget(key, "api")), found(sim)) == (1, set())
    defer(sim.call(task, 1))
    sim.drain()
    assert 1 in sim.ran()
