"""Alerts on every store, with a virtual clock."""

import logging
import os
import threading

import pytest
import sentry_sdk
from sentry_sdk.integrations.logging import LoggingIntegration
from sentry_sdk.transport import Transport

from later_plugins import Breaker, ConfigurationError, RetryAfter, WaitingRoom, call, defer
from later_plugins.alerts import hooks
from later_plugins.alerts.hooks import on_alert
from later_plugins.alerts.queries import alert_counts
from later_plugins.alerts.store import alert_store
from later_plugins.jobs.leases import leases
from later_plugins.runtime.pump import Pump
from later_plugins.stats.sampling import sample


@pytest.fixture
def heard(monkeypatch):
    monkeypatch.setattr(hooks, "registered", [])
    alerts = []
    on_alert(alerts.append)
    return alerts


def expire(sim, task, count=1):
    jobs = [defer(sim.call(task, number), deadline="1s") for number in range(count)]
    sim.clock.advance(1_000)
    return jobs


def logged(caplog):
    return [(each.levelname, each.getMessage()) for each in caplog.records if each.name == "later.alerts"]


def test_a_lost_job_is_logged_once_however_many_pumps_there_are(sim, heard, caplog):
    job = sim.send(sim.task(WaitingRoom("crm api", concurrency=1, key="key"), name="sync"), 1, "a/c:me")
    other = Pump(sim, "other", lambda: ["default"], list)
    sim.started()
    sim.advance("2m", each=other.tick)
    [alert] = heard
    assert (alert.kind, alert.count, alert.job, alert.task) == ("lost", 1, job, "sync")
    assert (alert.queue, alert.room, alert.key) == ("default", "crm api", "a/c:me")
    words = f"job {job} of sync in the room 'crm api' (key 'a/c:me') was lost: its worker died or stalled while it ran"
    assert logged(caplog) == [("ERROR", f"lost: {words}")]


def test_a_job_that_fails_by_itself_or_runs_again_raises_none(sim, heard):
    sim.send(sim.task(WaitingRoom("crm", concurrency=2), body=lambda: 1 / 0))
    sim.drain()
    sim.send(sim.task(WaitingRoom("crm", concurrency=2)), 1, redelivers=True)
    sim.started()
    sim.advance("2m")
    assert sim.ran("task1") == [1, 1]
    assert heard == []


def test_a_job_that_can_never_fit_fails_unrun(sim, heard):
    job = sim.send(sim.task(WaitingRoom("llm", times=10, period="1m", cost="cost")), 1, None, 11)
    sim.advance("1s")
    assert [(alert.kind, alert.job, alert.room) for alert in heard] == [("failed_unrun", job, "llm")]
    assert "more than the whole capacity" in heard[0].message


@pytest.mark.parametrize("store", ["redis", "sqlite"], indirect=True)
def test_a_breaker_and_a_long_pause_are_announced_with_their_key(sim, heard, caplog):
    errors = [OSError(), OSError(), RetryAfter("5m")]

    def body(value, key):
        if errors:
            raise errors.pop(0)

    task = sim.task(WaitingRoom("crm", concurrency=1, key="key", breaker=Breaker(failures=1, cooldown="1m")), body=body)
    for number in range(3):
        sim.send(task, number, "acme")
    sim.advance("8m")
    assert [(alert.kind, alert.room, alert.key) for alert in heard] == [
        (kind, "crm", "acme") for kind in ("breaker_opened", "long_pause", "breaker_closed")
    ]
    assert [level for level, _ in logged(caplog)] == ["ERROR", "WARNING", "WARNING"]


@pytest.mark.parametrize("store", ["redis", "sqlite"], indirect=True)
def test_a_flood_makes_a_few_alerts_that_say_how_many_in_bounded_space(sim, heard):
    task = sim.task()
    for count in (1, 1, 110, 20, 10):
        expire(sim, task, count)
        sim.tick()
        assert len(alert_store(sim.store).read()[1]) <= 7
    sim.advance("61s")
    assert [alert.count for alert in heard] == [1, 1, 100, 40]
    assert heard[-1].message.startswith("40 jobs expired before they could start. The latest: job ")
    assert alert_counts(sim.store)["expired"] == 142
    assert sorted(alert_store(sim.store).read()[1]) == ["expired", "ledger"]

    sim.advance("2m")
    jobs = expire(sim, task, 2)
    sim.tick()
    assert [alert.job for alert in heard[4:]] == [job.id for job in jobs]


def test_an_alert_outlives_a_pump_that_dies_while_delivering_it(sim, heard):
    def die(alert):
        hooks.registered.remove(die)
        raise KeyboardInterrupt

    hooks.registered.insert(0, die)
    [job] = expire(sim, sim.task())
    with pytest.raises(KeyboardInterrupt):
        sim.tick()
    sim.pump = Pump(sim, "next", lambda: ["default"], list)
    sim.advance("2m")
    assert [alert.job for alert in heard] == [job.id]


@pytest.mark.parametrize("store", ["redis", "sqlite"], indirect=True)
def test_a_queue_with_work_and_no_worker_is_announced_once_each_time(sim, heard):
    task = sim.task()
    for episode in (1, 2):
        defer(sim.call(task, 1).set(queue="mail"))
        defer(sim.call(task, 1).set(queue="tomorrow"), delay="1d")
        sim.advance("3m", each=lambda: sample(sim.store))
        assert [(alert.kind, alert.queue) for alert in heard] == [("no_worker", "mail")] * episode
        sim.queues = ["mail"]
        sim.advance("10s", each=lambda: (sim.drain(), sample(sim.store)))
        sim.queues = ["default"]


@pytest.mark.parametrize("asked", [False, True], ids=["by default", "asked to make events of logs"])
def test_sentry_captures_each_failure_once_and_groups_them_by_kind(sim, heard, asked):
    events = []

    class InMemory(Transport):
        def capture_envelope(self, envelope):
            events.extend(filter(None, [envelope.get_event()]))

    only_logging = {"default_integrations": False, "auto_enabling_integrations": False}
    integrations = [LoggingIntegration(event_level=logging.ERROR)] if asked else []
    sentry_sdk.init(transport=InMemory(), integrations=integrations, **only_logging)
    try:
        [job] = expire(sim, sim.task())
        sim.advance("2m")
    finally:
        sentry_sdk.get_global_scope().set_client(None)
    [event] = events
    assert (event["level"], event["logentry"]["message"]) == ("error", "expired: %s")
    assert event["extra"]["alert"]["job"] == job.id


def test_under_the_fixture_a_failing_hook_stops_no_other(later, heard, caplog):
    async def also(alert):
        heard.append(alert)

    hooks.registered.insert(0, lambda alert: 1 / 0)
    on_alert(also)
    job = defer(call(os.getcwd), deadline="1m")
    later.travel_to("2099-01-01")
    later.drain()
    assert [(alert.kind, alert.job) for alert in heard] == [("expired", job.id)] * 2
    assert [each.exc_info[0] for each in caplog.records if each.exc_info] == [ZeroDivisionError]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize(("jobs_run_here", "fate"), [(False, "was stopped"), (True, "is left behind")])
def test_a_hook_that_hangs_is_given_up(monkeypatch, caplog, jobs_run_here, fate):
    monkeypatch.setattr(hooks, "TIME_LIMIT", 0.05)
    monkeypatch.setattr(type(leases), "jobs_run_here", jobs_run_here)
    hooks.Caller().call(lambda alert: over.wait(), over := threading.Event())
    over.set()
    assert [(each.levelno, each.getMessage().endswith(fate)) for each in caplog.records] == [(logging.ERROR, True)]


@pytest.mark.parametrize("hook", ["lost", lambda: None])
def test_what_cannot_be_a_hook_is_refused(hook):
    with pytest.raises(ConfigurationError, match="a function of one argument"):
        on_alert(hook)
