import pytest

from later_plugins import JobHandle, WaitingRoom, defer

from .running import as_json, command, mistake, words


def broken(value=None):
    raise ValueError(value)


def ids(*arguments):
    return [job["id"] for job in as_json(*arguments)]


def test_jobs_are_listed_newest_first_and_filtered(sim):
    fetch, prefetch = sim.task(name="shop.jobs.fetch"), sim.task(name="shop.prefetch")
    sim.queues.append("a|b")
    sim.pump.beat()
    done = defer(sim.call(fetch, 1)).id
    sim.drain()
    tagged = defer(sim.call(fetch, 2).set(tags=["x/1", "é"]), delay="1h").id
    routed = defer(sim.call(prefetch, 3).set(queue="a|b")).id

    assert ids("jobs") == [routed, tagged, done]
    assert ids("jobs", "--state", " Scheduled, SUCCEEDED") == ids("jobs", "--task", "fetch") == [tagged, done]
    assert ids("jobs", "--tag", "x/1") == ids("jobs", "--tag", "é", "--task", "shop.jobs.fetch") == [tagged]
    assert ids("jobs", "--queue", "a|b") == ids("jobs", "-s", "queued") == [routed]
    assert ids("jobs", "--task", "%") == ids("jobs", "--tag", "x") == ids("jobs", "--queue", "b") == []
    assert words(command("jobs"), tagged).endswith(" in 1h")


def test_pages_hold_every_job_once(sim):
    task = sim.task()
    newest_first = [defer(sim.call(task, n), delay="1h").id for n in range(130)][::-1]
    pages = [ids("jobs", "--page", number) for number in (1, 2, 3, 4)]
    assert pages == [newest_first[:50], newest_first[50:100], newest_first[100:], []]
    assert sorted(ids("jobs", "--all")) == sorted(newest_first)
    assert "--page 2" in command("jobs", "--limit", 129)
    assert "--page" not in command("jobs", "--limit", 130)


def test_the_latest_jobs_are_found_among_the_ended_and_the_unfinished(sim):
    task = sim.task(name="succeeded")  # a state's name elsewhere in the record is not its state
    made = []
    for n in range(24):
        made.append(defer(sim.call(task, n), delay="1h" if n % 3 else "1s").id)
        sim.clock.advance(n % 2)
    sim.advance("2s")
    assert ids("jobs", "-n", 4) == made[:-5:-1]
    assert ids("jobs", "-n", 2, "--state", "succeeded") == [made[21], made[18]]
    assert ids("history", "-n", 1) == [made[21]]


def test_a_job_past_its_retention_is_not_listed(sim):
    job = defer(sim.call(sim.task(), 1))
    sim.drain()
    assert ids("jobs") == [job.id]
    sim.clock.advance(25 * 3_600_000)
    assert ids("jobs") == []


def test_history_gives_the_latest_changes_of_all_jobs_or_of_one(sim):
    task = sim.task()
    old = defer(sim.call(task, 1), delay="5s").id
    sim.advance("1s")
    new = [defer(sim.call(task, n), delay="1h").id for n in range(8)]
    sim.advance("4s")
    changes = [(change["id"], change["state"]) for change in as_json("history", "--limit", 4)]
    assert changes == [(old, "succeeded"), (old, "running"), (old, "queued"), (new[-1], "scheduled")]
    assert [change["state"] for change in as_json("history", old)] == ["succeeded", "running", "queued", "scheduled"]
    assert len(as_json("history", "--all")) == 12
    assert words(command("history", new[0]), new[0]).endswith(f"scheduled {task} 1")


def test_a_dead_job_shows_its_traceback_and_can_be_retried(sim):
    task = sim.task(body=broken)
    last, first = defer(sim.call(task, "late"), delay="2s"), defer(sim.call(task, "early"))
    defer(sim.call(sim.task(), 1))
    sim.advance("2s")
    assert ids("dead") == [last.id, first.id]
    assert words(command("dead"), first.id).endswith("ValueError: early")
    assert "raise ValueError(value)" in command("inspect", first.id)

    assert command("retry", first.id) == f"Retrying {first.id}\n"
    assert ids("dead") == [last.id]
    sim.drain()
    assert sim.ran(task) == ["early", "late", "early"]
    assert [step["attempt"] for step in as_json("inspect", first.id)["timeline"]] == [1, 1, 1, 2, 2, 2]


def test_cancel_goes_on_past_a_job_that_it_must_refuse(sim):
    task = sim.task()
    running, waiting = defer(sim.call(task, 1)), defer(sim.call(task, 2), delay="1h", key="remind:7")
    sim.started()
    lines = command("cancel", running.id, "unknown", " remind:7 ", exit_code=1).splitlines()
    assert "state 'running'" in lines[0]
    assert "there is no job 'unknown'" in lines[1]
    assert (running.status(), waiting.status()) == ("running", "cancelled")
    assert "only a failed or expired job" in mistake("retry", waiting.id)


def test_inspect_shows_a_result_and_a_missing_worker(sim):
    job = defer(sim.call(sim.task(), {"total": 7}))
    sim.drain()
    assert words(command("inspect", job.id), "result") == 'result {"total": 7}'
    job = defer(sim.call(sim.task(), 1).set(queue="nobody"))
    assert words(command("inspect", job.id), "queue ") == "queue nobody (no live worker)"


def test_users_text_reaches_the_terminal_as_text(sim):
    text = "[/red] :smile: \x1b]0;title\x07\x9b2J\u202e"
    job = defer(sim.call(sim.task(WaitingRoom(text, concurrency=1), body=broken, name=text), text).set(tags=[text]))
    sim.drain()
    for arguments in (["jobs"], ["dead"], ["history"], ["inspect", job.id], ["rooms"], ["top"]):
        shown = command(*arguments)
        assert r"[/red] :smile: \x1b]0;title\x07\x9b2J\u202e" in shown
        assert shown.replace("\n", "").isprintable()
    assert as_json("dead")[0]["failure"]["message"] == text


@pytest.mark.parametrize(
    "options", [{}, {"window": "fixed"}, {"window": "bucket", "burst": 2}, {"key": "key"}], ids=str
)
def test_inspect_says_which_limit_holds_a_parked_job_and_when_it_will_start(sim, options):
    task = sim.task(WaitingRoom("roomy", times=100, period=1), WaitingRoom("api", times=2, period=10, **options))
    jobs = [sim.send(task, n, "ann") for n in range(8)]
    sim.drain()
    holds = [as_json("inspect", job)["hold"] for job in jobs[2:]]
    assert {(hold["room"], hold["key"]) for hold in holds} == {("api", "ann" if "key" in options else None)}
    assert [hold["ahead"] for hold in holds] == [0, 1, 2, 3, 4, 5]
    assert "2 in 10s" in words(command("inspect", jobs[-1]), "held by api")

    sim.advance("30s")
    assert [hold["until"] for hold in holds] == [JobHandle(job).history()[-1].time.isoformat() for job in jobs[2:]]


def test_the_estimate_counts_the_other_keys_that_share_a_limit(sim):
    task = sim.task(WaitingRoom("shared", times=1, period=10), WaitingRoom("each", times=100, period=1, key="key"))
    jobs = [sim.send(task, n, f"tenant {n}") for n in range(4)]
    sim.drain()
    hold = as_json("inspect", jobs[-1])["hold"]
    sim.advance("30s")
    assert (hold["room"], hold["until"]) == ("shared", JobHandle(jobs[-1]).history()[-1].time.isoformat())


def test_inspect_gives_no_time_where_none_can_tell(sim):
    task = sim.task(room := WaitingRoom("alone", concurrency=1))
    sim.send(task, 1)
    parked = sim.send(task, 2)
    sim.started()
    assert "its concurrency limit is reached" in command("inspect", parked)
    assert as_json("inspect", parked)["hold"]["until"] is None
    room.pause()
    assert "the room is paused" in command("inspect", parked)
    assert as_json("inspect", parked)["hold"]["until"] is None


def test_inspect_says_when_only_a_worker_is_missing(sim):
    job = defer(sim.call(sim.task(WaitingRoom("api", times=5, period=1)), 1).set(queue="nobody"))
    assert words(command("inspect", job.id), "held by") == "held by its queue"
