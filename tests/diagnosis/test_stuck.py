"""The drill: tenants are stuck for different reasons, and the commands say which and why."""

import pytest

from later_plugins import Batch, Breaker, RetryAfter, Schedule, WaitingRoom, defer
from tests.cli.running import as_json, command, mistake, words

pytestmark = pytest.mark.parametrize("store", ["redis", "sqlite"], indirect=True)


@pytest.fixture
def hung(sim):
    room = WaitingRoom("crm", times=100, period=60, concurrency=1, key="key", breaker=Breaker(1, "1h"))
    task = sim.task(room, name="sync")
    room.pause(key="umbrella")
    for key in ("acme", "globex", "initech", "umbrella"):
        for n in range(5):
            defer(sim.call(task, n, key))
    running = {job.sent.args[1]: job for job in sim.started()}
    running["acme"].finish(state="failed", error=ValueError("401"))
    running["globex"].postpone(RetryAfter("30m"))
    sim.advance("1m", each=running["initech"].renew)
    return running["initech"].sent.id


def test_doctor_names_each_stuck_key_with_its_cause_and_the_job_that_hangs(hung):
    found = {one["key"]: one for one in as_json("doctor", exit_code=1) if one["check"] == "rooms"}
    assert found.keys() == {"acme", "globex", "initech", "umbrella"}
    assert "breaker is open after repeated failures, for another 59m" in found["acme"]["message"]
    assert "refused a call and asked for a wait, for another 29m" in found["globex"]["message"]
    assert f"job {hung} (sync) has run for 1m on the worker sim" in found["initech"]["message"]
    assert found["initech"]["job"] == hung
    assert found["umbrella"]["fix"] == "`later rooms resume crm --key umbrella`"


def test_rooms_and_top_show_the_causes(hung):
    assert "keys: 1 concurrency, 1 retry_after, 1 breaker, 1 paused" in command("rooms")
    causes = {"acme": "breaker", "globex": "retry_after", "initech": "concurrency", "umbrella": "paused"}
    assert {one["key"]: one["cause"] for one in as_json("rooms", "keys", "crm")} == causes
    assert "retry_after 29m" in words(command("rooms", "keys", "crm", "--search", "GLOB"), "globex")
    shown = command("top")
    assert all(words(shown, f"crm {key} {cause}") for key, cause in causes.items())
    assert hung in shown
    assert words(command("inspect", hung), "worker") == "worker sim"


def test_a_mistyped_key_gets_a_suggestion_and_is_not_resumed(hung):
    for action in ("resume", "reset-limit"):
        assert "did you mean 'umbrella'?" in mistake("rooms", action, "crm", "--key", "Umbrela")
    for action in (["show"], ["pause"], ["set-limit", "--times", "1"]):
        key = f"{action[0][0]}{action[0][1]}acme"
        assert "did you mean 'acme'?" in command("rooms", action[0], "crm", *action[1:], "--key", key)
    assert command("rooms", "resume", "crm", "--key", "initech").startswith("Nothing to resume")
    assert command("rooms", "resume", "crm", "--key", "acme").startswith("Resumed")


def test_show_gives_the_limit_of_the_key(hung):
    command("rooms", "set-limit", "crm", "--key", "acme", "--times", "3")
    shown = command("rooms", "show", "crm", "--key", "acme")
    assert words(shown, "limit").startswith("limit 3 in 1m")
    assert words(shown, "declared").startswith("declared 100 in 1m")


def test_a_job_that_keeps_a_workers_only_slot_is_named(sim):
    task = sim.task(WaitingRoom("api", times=100, period=60))
    first, _ = defer(sim.call(task, 1)), defer(sim.call(task, 2))
    job = sim.take()
    job.start()
    assert "no room or key is stuck" in command("doctor")
    sim.advance("11m", each=job.renew)
    assert f"has a free slot: job {first.id}" in command("doctor", exit_code=1)


def test_stored_jobs_of_a_task_that_no_worker_knows_are_named_before_they_are_due(sim):
    sim.known_tasks = lambda: ["kept"]
    for name in ("kept", "gone"):
        defer(sim.call(sim.task(name=name), 1), delay="7d")
    [fault] = [one for one in as_json("doctor", exit_code=1) if one["level"] == "fault"]
    assert "knows the task gone, which has 1 stored job" in fault["message"]
    assert words(command("top"), "gone") == "gone default 1"


def test_inspect_shows_a_members_key(sim):
    with Batch(id="import") as batch:
        job_id = batch.add(sim.call(sim.task(), 1), key="row 7")
    assert words(command("inspect", job_id), "member key") == "member key row 7"


def test_top_finds_the_next_schedule_however_many_come_before_it_by_name(sim):
    task = sim.task()
    for n in range(201):
        Schedule.create(f"a{n}", "30d", sim.call(task, n))
    Schedule.create("zebra", "1m", sim.call(task, 0))
    assert "zebra: every" in command("top")


def test_the_causes_outlast_the_workers(sim, hung, monkeypatch):
    monkeypatch.setattr("later_plugins.rooms.decorating.named_rooms", {})
    sim.tasks.clear()
    sim.queues.clear()
    sim.advance("2m", each=sim.tick)
    causes = {one["key"]: one["cause"] for one in as_json("rooms", "keys", "crm")}
    assert causes == {"acme": "no_worker", "globex": "retry_after", "initech": "no_worker", "umbrella": "paused"}
