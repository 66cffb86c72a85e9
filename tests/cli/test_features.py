import json
from datetime import date
from decimal import Decimal

import pytest

from later_plugins import Batch, Schedule, WaitingRoom, defer

from .running import as_json, command, mistake, words


def picky(value=None):
    if value == "bad":
        raise ValueError("no good")
    return value


@pytest.fixture
def api(sim):
    task = sim.task(WaitingRoom("my api", times=2, period=10))
    for n in range(7):
        sim.send(task, n)
    sim.advance("4s")


def test_rooms_shows_the_backlog_the_oldest_wait_and_the_time_to_drain(api):
    assert words(command("rooms"), "my api") == "my api 2 in 10s (sliding) limit 6s 5 0 0 4s 26s"
    [room] = as_json("rooms")
    assert (room["waiting"], room["available"], room["oldest_wait"]) == (5, 0, 4)
    assert as_json("rooms", "show", "my api") == room


def test_a_room_is_paused_and_resumed(sim, api):
    command("rooms", "pause", "my api")
    sim.advance("20s")
    assert sim.ran() == [0, 1]
    assert as_json("rooms")[0]["paused"]
    command("rooms", "resume", "my api")
    sim.drain()
    command("rooms", "pause", "my api", "15 seconds")
    assert "paused 15s" in command("rooms")
    sim.advance("15s")
    assert sim.times() == [0, 0, 24, 24, 39, 39]


def test_a_shorter_pause_says_that_the_longer_one_stands(api):
    assert command("rooms", "pause", "my api", "5m") == "Paused my api for 5m\n"
    assert command("rooms", "pause", "my api", "1m") == "Paused my api for 5m, since it was paused already\n"
    assert command("rooms", "pause", "my api") == "Paused my api until it is resumed\n"
    assert "until it is resumed, since it was paused already" in command("rooms", "pause", "my api", "1m")


def test_a_limit_is_set_and_reset(sim, api):
    command("rooms", "set-limit", "my api", "--times", " 5")
    sim.drain()
    assert len(sim.ran()) == 5
    assert "5 in 10s (sliding) (overridden)" in command("rooms")
    command("rooms", "reset-limit", "my api")
    assert as_json("rooms")[0]["limit"] == "2 in 10s (sliding)"


def test_one_key_is_paused_alone(sim):
    task = sim.task(WaitingRoom("tenants", times=5, period=1, key="key"))
    command("rooms", "pause", "tenants", "--key", "7")
    sim.send(task, "held", 7)
    sim.send(task, "free", 8)
    sim.drain()
    assert sim.ran() == ["free"]
    assert as_json("rooms", "show", "tenants", "--key", "8")["available"] == 4
    assert as_json("rooms")[0]["waiting"] == 1
    command("rooms", "pause", "tenants")
    assert "still paused" in mistake("rooms", "resume", "tenants", "--key", "7")


def test_a_mistake_changes_no_room(api):
    before = as_json("rooms")
    assert "did you mean 'my api'" in mistake("rooms", "pause", "my-api")
    assert "has no keys" in mistake("rooms", "pause", "my api", "--key", "7")
    assert "duration='soon'" in mistake("rooms", "pause", "my api", "--for", "soon")
    assert "at least 1" in mistake("rooms", "set-limit", "my api", "--times", "0")
    assert "bucket" in mistake("rooms", "set-limit", "my api", "--burst", "3")
    assert "give --times" in mistake("rooms", "set-limit", "my api", exit_code=2)
    assert as_json("rooms") == before


def test_a_batch_is_listed_read_and_retried(sim):
    task = sim.task(body=picky)
    with Batch(id="import/7") as batch:
        batch.extend((key, sim.call(task, value)) for key, value in [("a", [1]), ("b", "bad"), ("c", None)])
    assert words(command("batches"), "import/7").startswith("import/7 running 3 0 0 0 3")
    assert "gave up waiting" in command("batches", "watch", "import/7", "--timeout", "10ms", exit_code=1)
    sim.drain()

    assert "2 succeeded, 1 failed" in command("batches", "watch", "import/7", exit_code=1)
    assert words(command("batches", "show", "import/7"), "state") == "state failed"
    lines = command("batches", "results", "import/7").splitlines()
    assert list(map(json.loads, lines)) == [{"key": "a", "result": [1]}, {"key": "c", "result": None}]
    assert json.loads(command("batches", "results", "import/7", "--errors"))["error"]["message"] == "no good"

    sim.task(name=task)
    assert command("batches", "retry", "import/7") == "Retrying 1 job of import/7\n"
    sim.drain()
    assert "3 succeeded, 0 failed" in command("batches", "watch", "import/7")
    assert "no failed job" in mistake("batches", "retry", "import/7")


def test_a_batch_is_cancelled_and_the_newest_is_listed_first(sim):
    task = sim.task()
    for name in ("b", "c", "a"):
        with Batch(id=name) as batch:
            member = batch.add(sim.call(task, name))
        sim.clock.advance(1_000)
    assert command("batches", "cancel", "a") == "Cancelled 1 member of a\n"
    sim.drain()
    assert [(one["id"], one["state"]) for one in as_json("batches", "-n", 2)] == [
        ("a", "cancelled"),
        ("c", "succeeded"),
    ]
    assert as_json("inspect", member)["owner"] == {"kind": "batch", "id": "a"}
    assert "has ended" in mistake("batches", "cancel", "b")
    for action in ("show", "watch", "results", "retry", "cancel"):
        assert "there is no batch 'd'" in mistake("batches", action, "d")


def test_tagged_results_are_printed_as_text(sim):
    with Batch(id="b") as batch:
        job = batch.add(sim.call(sim.task(body=lambda _: [date(2030, 1, 2), Decimal("9.90"), b"\xff", "é"]), 0))
    sim.drain()
    expected = ["2030-01-02", "9.90", "/w==", "é"]
    assert json.loads(command("batches", "results", "b"))["result"] == as_json("inspect", job)["result"] == expected
    assert words(command("inspect", job), "result") == 'result ["2030-01-02", "9.90", "/w==", "é"]'


def test_a_schedule_is_listed_paused_resumed_and_deleted(sim):
    task = sim.task()
    Schedule.create("report:7", "10s", sim.call(task, 7))
    assert words(command("schedules"), "report:7").startswith("report:7 active every 10")
    command("schedules", "pause", "report:7")
    sim.advance("20s")
    assert (sim.ran(), as_json("schedules")[0]["state"]) == ([], "paused")
    assert "next at" in command("schedules", "resume", "report:7")
    sim.advance("10s")
    assert sim.ran() == [7]
    assert as_json("inspect", as_json("schedules")[0]["last_job"])["owner"]["id"] == "report:7"
    command("schedules", "delete", "report:7")
    assert as_json("schedules") == []
    assert "there is no schedule" in mistake("schedules", "delete", "report:7")


def test_top_shows_rooms_batches_workers_and_what_is_due(sim, api):
    task = sim.task(name="remind")
    with Batch(id="import") as batch:
        batch.extend(sim.call(task, n) for n in range(3))
    defer(sim.call(task, 1), delay="90s", key="remind:7")
    Schedule.create("digest", "1d", sim.call(task, 2))
    shown = command("top")
    assert words(shown, "9 jobs") == "9 jobs unfinished, 2 ended"
    assert words(shown, "my api").endswith("limit 6s 5 0 0 4s 26s")
    assert words(shown, "import running").endswith("0 3 0")
    assert words(shown, "sim ") == "sim sim default"
    assert words(shown, "in 1m 30s") == "in 1m 30s remind default remind:7"
    assert "digest: every" in shown
