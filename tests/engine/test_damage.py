"""A record that is missing or unreadable costs only what it held, and the rest is repaired."""

import logging
import os
import sqlite3
from contextlib import closing, suppress
from itertools import islice

import pytest

from later_plugins import Batch, BatchResults, Schedule, WaitingRoom, Workflow, defer
from later_plugins.batches.store import batch_store
from later_plugins.core.messages import ENDED
from later_plugins.jobs.store import job_store
from later_plugins.repair.periodic import RepairWork
from later_plugins.repair.store import repair_store
from later_plugins.repair.walk import walk
from later_plugins.schedule.periodic import ScheduleWork
from tests.cli.running import as_json, command
from tests.differential.jobs import JobsPlay

pytestmark = pytest.mark.parametrize("store", ["redis", "sqlite"], indirect=True)
ways = pytest.mark.parametrize("text", [None, "{not json", "[1]"], ids=["missing", "unreadable", "misshapen"])
seeds = pytest.mark.parametrize("seed", range(int(os.environ.get("DIFFERENTIAL_SEEDS", 2))))

RECORDS = {
    "job": ("job:{}", "record", "later_jobs", "id"),
    "batch": ("batch:{}", "record", "later_batches", "id"),
    "run": ("run:{}", "record", "later_runs", "id"),
    "schedule": ("schedule:{}", "record", "later_schedules", "id"),
    "limit": ("limits:records", "{}", "later_limits", "id"),
    "room": ("rooms", "{}", "later_rooms", "name"),
}


def alter(store, statement, *parameters):
    with closing(sqlite3.connect(store.path)) as connection, connection:
        assert connection.execute(statement, parameters).rowcount


def spoil(store, kind, name, text=None):
    key, field, table, column = RECORDS[kind]
    if store.kind == "sqlite" and text is None:
        alter(store, f"DELETE FROM {table} WHERE {column} = ?", name)
    elif store.kind == "sqlite":
        alter(store, f"UPDATE {table} SET record = ? WHERE {column} = ?", text, name)
    elif text is None:
        assert store.client.hdel(store.prefix + key.format(name), field.format(name))
    else:
        assert not store.client.hset(store.prefix + key.format(name), field.format(name), text)


def wipe(store, pattern, table):
    if store.kind == "sqlite":
        alter(store, f"DELETE FROM {table}")
    else:
        assert store.client.delete(*store.client.keys(store.prefix + pattern))


def damage(store):
    return {found.kind for step in walk(store, repair=False) for found in step}


@ways
@pytest.mark.parametrize("which", [0, 2])
def test_a_parked_job(sim, text, which):
    room = WaitingRoom("api", times=1, period=1)
    task = sim.task(room)
    jobs = [defer(sim.call(task, number)) for number in range(4)]
    spoil(sim.store, "job", jobs[which].id, text)
    sim.advance(60)
    assert sim.ran() == [number for number in range(4) if number != which]
    assert room.status().waiting == 0
    assert damage(sim.store) == set()


@ways
@pytest.mark.parametrize("state", ["scheduled", "unpublished", "published"])
def test_a_job_with_no_room(sim, text, state):
    task = sim.task()
    jobs = [defer(sim.call(task, number), delay=1) for number in range(3)]
    sim.clock.advance(1_000)
    if state != "scheduled":
        job_store(sim.store).tick("sim" if state == "published" else "another", budget=9, sleep=1)
    spoil(sim.store, "job", jobs[0].id, text)
    assert jobs[1].id in command("jobs")
    sim.advance(70)
    assert sorted(sim.ran()) == [1, 2]
    if sim.store.kind == "sqlite" and text is None:  # only the index leads to a deleted row, and no step reads that
        command("db", "check", "--repair")
    assert damage(sim.store) == set()


@ways
def test_a_running_members_slot_and_batch_are_repaired_by_the_command(sim, text):
    task = sim.task(WaitingRoom("one", concurrency=1))
    with Batch() as batch:
        ids = [batch.add(sim.call(task, number)) for number in range(3)]
    sim.started()
    spoil(sim.store, "job", ids[0], text)
    assert damage(sim.store) == damage(sim.store) >= {"count", "member"}
    assert "--repair" in as_json("db", "check", exit_code=1)[-1]["fix"]
    assert "repaired" in command("db", "check", "--repair")
    assert {one["level"] for one in as_json("db", "check")} == {"ok"}
    sim.drain()
    results = BatchResults(batch.id)
    assert results.status().done
    assert list(results.results().values()) == [1, 2]
    assert {key: failure.type for key, failure in results.errors().items()} == {ids[0]: "Damaged"}


@pytest.mark.parametrize(
    ("pattern", "table"),
    [
        ("lanes:*", "later_lanes"),
        ("lines", "later_places"),
        ("lines:*", "later_places"),
        ("rooms:due:*", "later_lines"),
        ("parked:*", "later_parked"),
    ],
)
@pytest.mark.parametrize("key", [None, "key"])
def test_lanes_and_lines(sim, pattern, table, key):
    limited, other = sim.task(WaitingRoom("api", times=1, period=1, key=key)), sim.task()
    for number in range(4):
        defer(sim.call(limited, number, number % 2))
    wipe(sim.store, pattern, table)
    assert damage(sim.store)
    defer(sim.call(limited, 4, 0))
    defer(sim.call(other, "other"))
    sim.drain()
    assert "other" in sim.ran()
    command("db", "check", "--repair")
    assert damage(sim.store) == set()
    sim.advance(10)
    assert sorted(sim.ran(limited)) == [0, 1, 2, 3, 4]


@ways
@pytest.mark.parametrize(("kind", "name"), [("limit", "api:"), ("room", "api")])
def test_a_limit_or_room_goes_on_limiting(sim, text, kind, name):
    room = WaitingRoom("api", times=2, period=100, concurrency=1)
    task = sim.task(room)
    for number in range(5):
        defer(sim.call(task, number))
    [running] = sim.started()
    spoil(sim.store, kind, name, text)
    sim.pump.beat()
    running.finish()
    sim.advance(250)
    assert sim.ran() == [0, 1, 2, 3, 4]
    assert all(later - time >= 100 for time, later in zip(sim.times(), sim.times()[2:], strict=False))
    assert damage(sim.store) == set()


def test_a_limits_log(sim):
    task = sim.task(WaitingRoom("api", times=2, period=10))
    for number in range(5):
        defer(sim.call(task, number))
    sim.drain()
    wipe(sim.store, "spent:*", "later_starts")
    defer(sim.call(task, 5))
    sim.advance(30)
    assert sim.times() == [0, 0, 10, 10, 20, 20]


@ways
def test_a_batch(sim, text):
    task = sim.task()
    with Batch("lost") as batch:
        batch.add(sim.call(task, 1))
    sim.drain()
    spoil(sim.store, "batch", "lost", text)
    assert damage(sim.store) == {"batch"}
    sim.clock.advance(31 * 86_400_000)
    with Batch("other") as other:
        other.add(sim.call(task, 2))
    sim.drain()
    assert BatchResults("other").status().done
    command("db", "check", "--repair")
    assert damage(sim.store) == set()


def start_run(sim, task):
    workflow = Workflow("flow")
    workflow.step("second", sim.call(task, "second"), after=workflow.step("first", sim.call(task, "first")))
    return workflow.start()


@ways
def test_a_run(sim, text):
    task = sim.task()
    lost, sound = start_run(sim, task), start_run(sim, task)
    spoil(sim.store, "run", lost.id, text)
    sim.drain()
    assert sound.status().state == "succeeded"
    assert damage(sim.store) == {"run"}
    command("db", "check", "--repair")
    assert damage(sim.store) == set()


@pytest.mark.parametrize("part", ["step:0", "step:1", "draft:1", "job"])
def test_a_step_fails_its_own_run(sim, part):
    run = start_run(sim, sim.task())
    if part == "job":
        spoil(sim.store, "job", f"{run.id}-0")
        sim.queue.clear()
        command("db", "check", "--repair")
    elif sim.store.kind == "sqlite":
        alter(sim.store, "DELETE FROM later_run_parts WHERE name = ?", part)
    else:
        sim.store.client.hdel(f"{sim.store.prefix}run:{run.id}", part)
    sim.advance(30)
    assert run.status().state == "failed"


@ways
def test_a_schedule(sim, text):
    task = sim.task()
    for name in ("lost", "sound"):
        Schedule.create(name, "20s", sim.call(task, name))
    spoil(sim.store, "schedule", "lost sim", text)
    sim.advance(60)
    assert sim.ran() == ["sound"] * 3
    assert [one.name for one in Schedule.list()] == ["sound"]
    assert damage(sim.store) == set()


def test_a_worker(sim):
    if sim.store.kind == "redis":  # SQLite keeps no text of a worker that could be unreadable
        sim.store.client.hset(sim.store.prefix + "workers", sim.pump._id, "{")
        assert job_store(sim.store).workers() == []
    sim.pump.beat()
    assert [worker.name for worker in job_store(sim.store).workers()] == ["sim"]


@pytest.mark.parametrize("call", ["beat", "tick"])
def test_periodic_work_that_keeps_raising_is_logged_once_and_holds_up_no_job(sim, monkeypatch, caplog, call):
    monkeypatch.setattr(ScheduleWork, call, lambda _: 1 / 0)
    defer(sim.call(sim.task(), 1), delay=5)
    sim.advance(30)
    assert sim.times() == [5]
    errors = [record.getMessage() for record in caplog.records if record.levelno >= logging.ERROR]
    assert errors == ["the pump's schedule work is held up: division by zero"]


@seeds
@pytest.mark.filterwarnings("ignore::later_plugins.NoWorkerWarning")
def test_a_busy_store_that_is_sound_is_found_so(sim, seed, monkeypatch):
    """Also when workers go on between the steps of the check."""
    monkeypatch.setattr(RepairWork, "beat", lambda _: None)
    play = JobsPlay(seed, sim, [])
    play.run(80)
    for found in islice(walk(sim.store, repair=False), 500):
        assert found == []
        play.run(2)
    assert not repair_store(sim.store).claim(1)


@seeds
@pytest.mark.filterwarnings("ignore::later_plugins.NoWorkerWarning")
def test_any_mix_of_damage_is_outlived(sim, seed):
    play = JobsPlay(seed, sim, [])
    for _ in range(5):
        play.run(30)
        for kind in play.dice.choices(["job", "job", "scope", "batch"], k=3):
            if names := sorted(name for page in repair_store(sim.store).ids(kind) for name in page):
                name, text = play.dice.choice(names), play.dice.choice([None, "{"])
                with suppress(AssertionError):  # it was spoiled already
                    spoil(sim.store, kind if kind != "scope" else "limit" if ":" in name else "room", name, text)
    command("db", "check", "--repair")
    assert damage(sim.store) == set()
    sim.advance(400)
    assert {stored.job.state for stored in job_store(sim.store).scan() if not stored.job.held_by_host} <= set(ENDED)
    assert [batch.id for batch in batch_store(sim.store).scan() if not batch.done] == []
