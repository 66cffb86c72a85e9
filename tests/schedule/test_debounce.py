"""Jobs that replace, or yield to, the one that holds their key."""

import pytest

from later_plugins import ConfigurationError, JobHandle, RetryAfter, WaitingRoom, call, defer
from later_plugins.jobs.drafting import draft
from later_plugins.jobs.store import job_store
from later_plugins.testing import be_scheduled
from tests.support.marks import on_real_stores


def change_every_second(sim, task, seconds, **options):
    for second in range(seconds):
        defer(sim.call(task, second), key="k", **options)
        sim.advance(1)


@on_real_stores
def test_max_wait_runs_the_latest_change_and_then_begins_a_new_round(sim):
    change_every_second(sim, sim.task(), 25, delay=5, max_wait=10, deadline=1)
    sim.advance(60)
    assert (sim.times(), sim.ran()) == ([10, 20, 29], [9, 19, 24])


def test_max_wait_also_caps_a_single_long_delay(sim):
    defer(sim.call(sim.task(), 1), key="k", at="2099-01-01T00:00Z", max_wait=" 3 s ")
    sim.advance(5)
    assert sim.times() == [3]


@pytest.mark.parametrize("options", [{}, {"key": "k", "on_conflict": "keep"}, {"key": "k", "max_wait": 0}])
def test_a_max_wait_that_could_do_nothing_is_refused(sim, options):
    with pytest.raises(ConfigurationError, match="max_wait"):
        defer(sim.call(sim.task()), **{"max_wait": 5} | options)


@pytest.mark.parametrize("ending", [lambda job: job.retry_in_store(50), lambda job: job.postpone(RetryAfter(50))])
def test_a_round_ends_when_the_job_starts_even_if_it_comes_back(sim, ending):
    task = sim.task()
    first = defer(sim.call(task, 1), key="k", max_wait=4)
    ending(*sim.started())
    sim.advance(10)
    defer(sim.call(task, 2), key="k", delay=3, max_wait=4)
    sim.advance(60)
    assert (sim.times(), first.status()) == ([0, 13], "cancelled")


@pytest.mark.parametrize("delay", [0, 0.5])
def test_a_replacement_keeps_its_place_in_a_room(sim, delay):
    task = sim.task(WaitingRoom("shop", times=1, period=1))
    for value in ("a", "b", "c", "old", "d", "e"):
        defer(sim.call(task, value), key=value)
    for _ in range(2):
        defer(sim.call(task, "new"), key="old", delay=delay)
    sim.advance(10)
    assert sim.ran() == ["a", "b", "c", "new", "d", "e"]


@on_real_stores
def test_a_debounce_behind_a_busy_room_does_not_starve(sim):
    task = sim.task(WaitingRoom("shop", times=1, period=1, key="key"))
    for _ in range(15):
        defer(sim.call(task, "bulk", "a"))
    for second in range(30):
        defer(sim.call(task, "bulk", "a"))
        if second % 5 == 0:
            defer(sim.call(task, "hook", "a"), key="k", delay=1)
        sim.advance(1)
    assert "hook" in sim.ran()


def test_a_replacement_in_another_room_leaves_the_first_and_keeps_its_age(sim):
    one, other = (WaitingRoom(name, times=1, period=1) for name in ("one", "other"))
    first, second = sim.task(one), sim.task(other)
    defer(sim.call(second, "a"))
    defer(sim.call(first, "old"), key="k")
    defer(sim.call(second, "b"))
    defer(sim.call(second, "new"), key="k")
    assert (one.status().waiting, other.status().waiting) == (0, 3)
    sim.advance(5)
    assert sim.ran() == ["a", "new", "b"]


def test_a_replacement_does_not_go_to_the_back_of_the_broker(sim):
    task = sim.task()
    defer(sim.call(task, "old"), key="k")
    for number in range(5):
        defer(sim.call(task, number))
    defer(sim.call(task, "new"), key="k")
    assert [job.args for job in sim.take_stored()] == [["new"]]
    sim.drain()
    assert sim.ran() == [0, 1, 2, 3, 4]


def test_a_replacement_keeps_its_place_among_the_jobs_in_the_store(sim):
    task, sim.refuses = sim.task(), lambda sent: True
    defer(sim.call(task, "old"), key="k", delay=1)
    defer(sim.call(task, "a"))
    sim.advance(1, sim.tick)
    defer(sim.call(task, "b"))
    defer(sim.call(task, "new"), key="k")
    sim.drain()
    assert sim.ran() == ["a", "new", "b"]


def test_keep_unfinished_yields_in_every_state_until_the_end(sim):
    task = sim.task()

    def send():
        return defer(sim.call(task, 1), key="k", on_conflict=" Keep_Unfinished ")

    first = defer(sim.call(task, 0), key="k", delay=1)
    assert send() == first
    sim.advance(1, sim.tick)
    for come_back in (
        lambda job: job.retry(),
        lambda job: job.retry_in_store(),
        lambda job: job.postpone(RetryAfter(1)),
    ):
        assert send() == first
        [job] = sim.started()
        assert send() == first
        come_back(job)
    assert send() == first
    sim.advance(2)
    assert first.status() == "succeeded"
    assert first != send() == JobHandle.find("k")


def test_keep_unfinished_does_not_yield_to_a_job_that_has_missed_its_deadline(sim):
    task = sim.task()
    first = defer(sim.call(task, 0), key="k", deadline=1)
    sim.clock.advance(2_000)
    assert defer(sim.call(task, 1), key="k", on_conflict="keep_unfinished") != first
    assert first.status() == "expired"


@pytest.mark.parametrize("keep", [False, "unfinished"])
def test_a_submit_that_is_repeated_after_a_lost_reply_changes_nothing(sim, keep):
    task = sim.task()
    record = draft(sim.call(task, "lost"), key="k", delay=5_000, max_wait=9_000)
    job_store(sim.store).submit(record, keep=keep)
    newer = defer(sim.call(task, "newer"), key="k", delay=1)
    assert job_store(sim.store).submit(record, keep=keep).result["id"] == record["id"]
    sim.advance(10)
    assert (sim.ran(), JobHandle.find("k")) == (["newer"], newer)


def test_the_matcher_tells_jobs_apart_by_their_keys(later):
    defer(call(change_every_second), key=7, delay="1h", max_wait="1m")
    assert change_every_second == be_scheduled(key=7, delay="1m")
    assert change_every_second != be_scheduled(key=8)


def test_an_eager_host_runs_a_replacement_itself(sim, monkeypatch):
    task = sim.task()
    defer(sim.call(task, "old"), key="k")
    monkeypatch.setattr(type(sim), "eager", True)
    defer(sim.call(task, "new"), key="k")
    assert sim.queue[-1].args == ["new"]


def test_a_failed_job_is_still_found_by_its_key_after_a_weekend(sim):
    job = defer(sim.call(sim.task(body=lambda: 1 / 0)), key="k")
    sim.drain()
    sim.clock.advance(3 * 86_400_000)
    sim.tick()
    assert (JobHandle.find("k"), job.status()) == (job, "failed")
