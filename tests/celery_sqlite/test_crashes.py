"""Workers that are killed, frozen and stopped."""

import os
import signal
import time

import pytest
from celery import chord

from tests.support.waiting import wait_until

TABLES = ("messages", "leases", "users")


def leftovers(site):
    rows = [row for table in TABLES for row in site.column(f"SELECT * FROM later_broker_{table}")]
    rows += site.column("SELECT name FROM later_broker_queues WHERE name != 'celery'")
    return rows + site.column("SELECT queue FROM later_broker_bindings WHERE queue != 'celery'")


@pytest.mark.parametrize("pool", ["prefork", "threads", "solo", "gevent"])
def test_kill_9_loses_no_acks_late_job(site, pool):
    results = [site.task("hold").delay("job") for _ in range(20)]
    doomed = site.worker("-c", 2, pool=pool, lease=1)
    wait_until(lambda: site.starts("job"))
    doomed.kill()
    site.release("job")
    heir = site.worker(name="two", lease=3)
    redelivered = [result.get(timeout=60) for result in results]
    assert redelivered[0] is True
    assert redelivered[-1] is False
    # Its control queue has a lease of its own, which may lapse a sweep later.
    wait_until(lambda: "one@test.celery.pidbox" not in leftovers(site))
    heir.stop()
    assert leftovers(site) == []


def test_a_chord_survives_the_death_of_its_worker(site):
    result = chord([site.task("echo").s(1), site.task("hold").s("job")], site.task("echo").s()).delay()
    doomed = site.worker(lease=1)
    wait_until(lambda: site.starts("job"))
    doomed.kill()
    site.release("job")
    site.worker(name="two", lease=1)
    assert result.get(timeout=60) == [1, True]


def test_a_solo_worker_keeps_its_lease_through_a_long_task(site):
    result = site.task("hold").delay("job")
    site.worker(lease=2)
    wait_until(lambda: site.starts("job"))
    site.worker(name="two", lease=1)
    expiry = "SELECT expires FROM later_broker_leases WHERE id IN (SELECT lease FROM later_broker_messages)"
    [first] = site.column(expiry)
    wait_until(lambda: time.time() * 1000 > first + 1_000, what="the first lease to be long past")
    site.release("job")
    assert result.get(timeout=30) is False
    assert site.starts("job") == ["one@test"]


def test_a_frozen_worker_loses_its_job_and_serves_again_when_it_wakes(site):
    site.task("hold").delay("job")
    sleeper = site.worker("-c", 2, pool="threads", lease=1)
    wait_until(lambda: site.starts("job"))
    with site.app.backend.results.store.step():  # so that it is not frozen with the file locked
        sleeper.freeze()
    heir = site.worker(name="two", lease=1)
    wait_until(lambda: site.starts("job") == ["one@test", "two@test"])
    site.release("job")
    heir.stop()
    sleeper.resume()
    wait_until(lambda: site.app.control.ping(["one@test"], timeout=1))
    assert site.task("echo").delay(1).get(timeout=30) == 1


@pytest.mark.parametrize("pool", ["prefork", "threads", "solo", "gevent"])
def test_a_warm_shutdown_finishes_the_running_job_and_returns_the_rest_at_once(site, pool):
    running = site.task("hold").delay("job")
    worker = site.worker("-c", 1, pool=pool, lease=600)
    wait_until(lambda: site.starts("job"))
    later = site.task("echo").apply_async([1], countdown=600)
    if pool != "solo":
        worker.wait_for_log(f"{later.id}] received")
    worker.signal(signal.SIGTERM)
    site.release("job")
    assert worker.wait() == 0
    assert running.get(timeout=30) is False
    assert site.column("SELECT lease FROM later_broker_messages") == [None]
    assert site.app.control.purge() == 1
    assert leftovers(site) == []
    assert os.listdir(site.folder / "jobs.sqlite3-bells") == []


def test_children_that_are_replaced_leave_their_parents_messages_alone(site):
    results = [site.task("hold").delay("job") for _ in range(3)]
    site.release("job")
    site.worker("-c", 2, "--max-tasks-per-child", 1, pool="prefork")
    assert [result.get(timeout=60) for result in results] == [False] * 3
    assert len(site.starts("job")) == 3
    assert site.task("echo").delay(1).get(timeout=30) == 1


def test_two_workers_run_each_job_once_and_both_hear_a_broadcast(site):
    site.release("job")
    site.worker()
    site.worker(name="two")
    for result in [site.task("hold").delay("job") for _ in range(100)]:
        result.get(timeout=60)
    assert len(site.starts("job")) == 100
    replies = site.app.control.ping(limit=2, timeout=30)
    assert {name for reply in replies for name in reply} == {"one@test", "two@test"}


def test_a_monitor_hears_events_and_leaves_no_queue(site):
    site.worker("--task-events")
    monitors = "SELECT name FROM later_broker_queues WHERE name LIKE 'celeryev%'"
    with site.app.connection() as connection:
        heard = []
        receiver = site.app.events.Receiver(connection, {"task-succeeded": heard.append}, routing_key="task.#")
        with receiver.consumer_context(wakeup=False) as (listening, _, _):
            result = site.task("echo").delay(1)
            while not heard:
                listening.drain_events(timeout=30)
            assert len(site.column(monitors)) == 1
    assert heard[0]["uuid"] == result.id
    assert site.column(monitors) == []
