import sqlite3
from contextlib import closing

import pytest
import redis

from later_plugins import WaitingRoom, defer
from later_plugins.jobs.store import job_store
from later_plugins.storage.opening import open_store
from tests.support.servers import RedisServer

from .running import as_json, command

on_real_stores = pytest.mark.parametrize("store", ["redis", "sqlite"], indirect=True)


def faults(*arguments):
    found = [one for one in as_json(*arguments, exit_code=1) if one["level"] == "fault"]
    assert all(one["fix"] for one in found)
    return {one["check"]: one["message"] for one in found}


@pytest.fixture
def file(tmp_path):
    with closing(open_store(tmp_path / "later.sqlite3")) as store:
        job_store(store).read("any")
    return store.path


def alter(file, statement):
    with closing(sqlite3.connect(file)) as connection, connection:
        return connection.execute(statement).fetchall()


@on_real_stores
def test_a_sound_store_passes(sim):
    task = sim.task(WaitingRoom("api", times=1, period=60))
    for n in range(3):
        defer(sim.call(task, n))
    levels = {one["check"]: one["level"] for one in as_json("doctor")}
    assert {levels[check] for check in ("store", "format", "pumps", "overdue", "queues")} == {"ok"}
    assert {one["level"] for one in as_json("db", "check")} == {"ok"}


@on_real_stores
def test_overdue_jobs_and_the_lack_of_a_pump_are_faults(sim):
    defer(sim.call(sim.task(), 1), delay="1m")
    sim.clock.advance(180_000)
    assert faults("doctor") == {
        "pumps": "no worker or `later pump` is live, with 1 job unfinished",
        "overdue": "1 job overdue, the oldest by 2m",
    }
    assert "fix: start a worker" in command("doctor", exit_code=1)
    assert "1 overdue" in command("top")


@on_real_stores
def test_a_queue_with_parked_jobs_and_no_worker_is_a_fault(sim):
    task = sim.task(WaitingRoom("api", times=1, period=60, key="key"))
    for n in range(3):
        defer(sim.call(task, n, n % 2).set(queue="mail"))
    assert faults("doctor") == {"queues": "the queue 'mail' of sim has 3 waiting jobs and no worker"}
    sim.queues.append("mail")
    sim.pump.beat()
    command("doctor")


@on_real_stores
def test_jobs_that_no_pump_will_publish_are_a_fault(sim):
    defer(sim.call(sim.task(), 1), delay="1s")
    sim.clock.advance(1_000)
    sim.broker = "another"
    sim.pump.beat()
    sim.tick()
    assert faults("doctor") == {"queues": "sim has 1 job to be queued, and no worker or `later pump` is live for it"}


def test_the_settings_and_the_absence_of_a_redis_are_reported(tmp_path):
    with RedisServer(tmp_path, "--maxmemory-policy", "allkeys-lru") as server:
        arguments = ("doctor", "--url", server.url())
        assert faults(*arguments) == {"eviction": "maxmemory-policy allkeys-lru may evict unfinished jobs"}
        with redis.Redis.from_url(server.url()) as client:
            client.config_set("maxmemory-policy", "noeviction")
            assert "a restart loses every job" in command(*arguments)
            client.config_set("appendonly", "yes")
            assert "the append-only file is on" in command(*arguments)
            client.hset("{later}:meta", "format", 99)
            assert "format 99" in faults(*arguments)["format"]
    assert "unavailable" in faults(*arguments)["store"]


@pytest.mark.parametrize("store", ["redis"], indirect=True)
def test_db_check_finds_a_job_whose_key_was_deleted(sim):
    job = defer(sim.call(sim.task(), 1), delay="1h")
    sim.store.client.delete(f"{sim.store.prefix}job:{job.id}")
    assert job.id in faults("db", "check")["records"]


def test_db_check_finds_a_newer_format_and_a_missing_index(file):
    alter(file, "DROP INDEX later_jobs_by_timer")
    assert faults("db", "check", "--db", file) == {"migrations": "jobs lacks later_jobs_by_timer"}
    alter(file, "UPDATE later_formats SET version = 99 WHERE component = 'jobs'")
    assert "format 99" in faults("db", "check", "--db", file)["migrations"]
    assert "format 99" in faults("doctor", "--db", file)["format"]


def test_db_check_reports_a_pending_migration_and_leaves_it_pending(file):
    alter(file, "UPDATE later_formats SET version = 0 WHERE component = 'jobs'")
    assert "jobs is in the older format 0" in command("db", "check", "--db", file)
    assert alter(file, "SELECT version FROM later_formats WHERE component = 'jobs'") == [(0,)]


def test_db_check_finds_a_damaged_page(file):
    [(page,)] = alter(file, "SELECT rootpage FROM sqlite_master WHERE name = 'later_jobs'")
    [(size,)] = alter(file, "PRAGMA page_size")
    with file.open("r+b") as raw:
        raw.seek((page - 1) * size)
        raw.write(b"\xff" * size)
    assert list(faults("db", "check", "--db", file)) == ["integrity"]
