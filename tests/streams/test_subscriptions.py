"""Subscriptions and events, with a worker that the test drives by hand, on every store."""

from contextlib import suppress

import pytest

from later_plugins import ConfigurationError, Event, Stream, WaitingRoom, emit, on
from later_plugins.core.durations import DAY
from later_plugins.jobs.running import running
from later_plugins.streams import filtering, subscriptions
from later_plugins.streams.event import unwrap
from later_plugins.streams.filtering import is_filtering
from later_plugins.streams.store import stream_store
from tests.support.marks import on_real_stores
from tests.support.waiting import wait_until

from .support import fill


def handled(sim, task=None):
    return [unwrap(argument).offset for argument in sim.ran(task or "task0")]


@on_real_stores
def test_each_matching_event_becomes_one_job_from_the_oldest_kept(sim):
    orders = Stream("orders")
    fill(orders, 120)
    orders.publish("user.created")
    orders.subscribe(sim.call(sim.task(), "extra"), group="search", types="order.*")
    orders.publish("order.paid")
    sim.drain()
    assert handled(sim) == [*range(120), 121]
    assert (sim.starts[0][1].args[1], orders.lag("search")) == ("extra", 0)


def test_a_new_on_starts_at_the_present_even_before_a_worker_has_declared_it(sim):
    task = sim.task()
    emit("paid")
    on("paid", sim.call(task))
    emit("paid")
    sim.drain()
    assert handled(sim) == [1]


def test_on_takes_as_many_types_as_a_consumer_does(sim):
    on((f"invoice.state-{number}" for number in range(200)), sim.call(sim.task()))
    emit("invoice.state-200")
    emit("invoice.state-199")
    sim.drain()
    assert handled(sim) == [1]


def test_events_emitted_during_a_deploy_are_handled_after_it(sim):
    task = sim.task()
    on("paid", sim.call(task))
    sim.pump.beat()
    subscriptions.declared.clear()
    emit("paid")
    sim.advance("1m")
    assert handled(sim) == []
    on("paid", sim.call(task))
    sim.advance(0)
    assert handled(sim) == [0]


def test_a_delayed_event_becomes_a_job_when_it_is_due(sim):
    on("*", sim.call(sim.task()))
    emit("late", delay="7s")
    emit("prompt")
    sim.advance("1m")
    assert (handled(sim), sim.times()) == ([1, 0], [0, 7])


def test_a_where_that_raises_affects_that_event_only(sim, caplog):
    big, every = sim.task(), sim.task()
    on("paid", sim.call(big), where=lambda event: event.data["total"] > 10, name="big")
    on("paid", sim.call(every))
    for data in ({"total": 20}, {}, {"total": 1}, {"total": 30}):
        emit("paid", data)
    sim.drain()
    assert (handled(sim, big), handled(sim, every)) == ([0, 3], [0, 1, 2, 3])
    consumer = Stream("events")["big"]
    assert [(dead.offset, dead.reason) for dead in consumer.dead()] == [(1, "KeyError: 'total'")]
    assert "events:1, which goes to its dead list" in caplog.text

    subscriptions.declared.clear()
    on("paid", sim.call(big), name="big")
    consumer.revive()
    sim.drain()
    assert handled(sim, big) == [0, 3, 1]


def filter_jobs(sim):
    return [sent for _, sent in sim.starts if is_filtering(sent.task)]


def test_where_runs_in_a_job_and_never_in_the_pump(sim):
    asked = []
    on("paid", sim.call(sim.task()), where=lambda event: asked.append(running.get()) or event.offset % 2)
    for _ in range(6):
        emit("paid")
    assert min(sim.tick() for _ in range(3)) > 0
    assert (asked, sim.queue) == ([], [])
    sim.drain()
    assert (len(asked), all(asked), handled(sim), len(filter_jobs(sim))) == (6, True, [1, 3, 5], 1)


def test_events_of_other_types_make_no_job_for_a_filter(sim):
    on("paid", sim.call(sim.task()), where=bool, name="paid")
    fill(Stream("events"), 3)
    sim.drain()
    assert (sim.starts, Stream("events").lag("paid")) == ([], 0)


def test_a_filter_runs_on_a_queue_of_the_worker_that_declares_it(sim):
    on("paid", sim.call(sim.task()).set(queue="elsewhere"), where=bool)
    emit("paid")
    sim.drain()
    assert ([sent.queue for sent in filter_jobs(sim)], [sent.queue for sent in sim.queue]) == (
        ["default"],
        ["elsewhere"],
    )


def test_a_worker_without_the_subscription_leaves_its_events_for_one_that_has_it(sim, monkeypatch):
    on("paid", sim.call(sim.task()), where=bool)
    emit("paid")
    job = sim.take()
    with monkeypatch.context() as patch:
        patch.setattr(subscriptions, "declared", {})
        job.run()
    assert (handled(sim), len(filter_jobs(sim))) == ([], 1)
    sim.drain()
    assert handled(sim) == [0]


def test_a_where_that_ends_its_process_buries_that_event_alone(sim):
    def where(event):
        if event.offset == 3:
            raise KeyboardInterrupt
        return True

    def work():
        with suppress(KeyboardInterrupt):
            sim.drain()

    on("*", sim.call(sim.task()), where=where, name="all")
    fill(Stream("events"), 6)
    sim.advance("10m", work)
    assert sorted(handled(sim)) == [0, 1, 2, 4, 5]
    assert [dead.offset for dead in Stream("events")["all"].dead()] == [3]


def test_a_process_that_is_told_to_stop_in_where_buries_nothing(sim):
    def where(event):
        if event.deliveries == 1:
            raise SystemExit(-241)  # as a child of Celery's pool does on SIGTERM
        return True

    def work():
        with suppress(SystemExit):
            sim.drain()

    on("*", sim.call(sim.task()), where=where, name="all")
    emit("paid")
    sim.advance("2m", work)
    assert (handled(sim), list(Stream("events")["all"].dead())) == ([0], [])


@on_real_stores
def test_an_event_on_which_where_hangs_is_buried_before_its_job_is_killed(sim, monkeypatch):
    def dead():
        return [(each.offset, each.reason) for each in Stream("events")["all"].dead()]

    def where(event):
        if event.offset == 0:
            wait_until(dead, 10, "the event to be buried")
            monkeypatch.setattr(filtering, "_PATIENCE", 60)
            raise KeyboardInterrupt
        return True

    def work():
        with suppress(KeyboardInterrupt):
            sim.drain()

    monkeypatch.setattr(filtering, "_PATIENCE", 0.5)
    on("*", sim.call(sim.task()), where=where, name="all")
    fill(Stream("events"), 3)
    sim.advance("1m", work)
    assert (handled(sim), dead()) == ([1, 2], [(0, "TimeoutError: `where` took over a minute")])


def test_a_pump_backs_off_while_its_jobs_go_to_workers_without_the_subscription(sim, monkeypatch):
    on("paid", sim.call(sim.task()), where=bool)
    emit("paid")
    end = sim.clock.now + 10_000
    while sim.clock.now < end:
        wait = sim.tick()
        job = sim.take()
        with monkeypatch.context() as patch:
            patch.setattr(subscriptions, "declared", {})
            job.run()
        sim.clock.advance(wait)
    assert len(filter_jobs(sim)) < 60
    sim.drain()
    emit("paid")
    assert (handled(sim), sim.tick()) == ([0], 20)


def test_a_slow_where_loses_nothing(sim, monkeypatch):
    monkeypatch.setattr(subscriptions, "_TURN", -1)
    on("*", sim.call(sim.task()), where=bool)
    fill(Stream("events"), 15)
    sim.drain()
    assert sorted(handled(sim)) == list(range(15))


def test_slow_sending_gives_the_pump_back_and_loses_nothing(sim, monkeypatch):
    monkeypatch.setattr(subscriptions, "_TURN", -1)
    on("*", sim.call(sim.task()))
    fill(Stream("events"), 8)
    sim.pump.tick()
    assert len(sim.queue) == 1
    sim.drain()
    assert handled(sim) == list(range(8))


def test_pumps_that_die_between_taking_events_and_making_jobs_lose_nothing(sim, monkeypatch):
    on("*", sim.call(sim.task()))
    emit("a")

    def die(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(stream_store(sim.store), "dispatch", die)
        for _ in range(7):
            with pytest.raises(KeyboardInterrupt):
                sim.pump.tick()
            sim.clock.advance(30_000)
    sim.advance(0)
    assert handled(sim) == [0]


def test_a_pump_that_wakes_after_another_took_over_makes_no_second_job(sim, monkeypatch):
    on("*", sim.call(sim.task()))
    emit("a")
    streams = stream_store(sim.store)
    real = streams.dispatch

    def freeze(*request):
        monkeypatch.setattr(streams, "dispatch", real)
        sim.advance("31s")
        return real(*request)

    monkeypatch.setattr(streams, "dispatch", freeze)
    sim.drain()
    assert handled(sim) == [0]


def test_a_subscriber_waits_in_a_room_whose_key_reads_the_event(sim):
    def customer(event):
        assert isinstance(event, Event)
        return event.data["customer"]

    on("*", sim.call(sim.task(WaitingRoom(times=1, period=5, key=customer), body=lambda event: None)))
    for name in "aab":
        emit("paid", {"customer": name})
    sim.advance("6s")
    assert (handled(sim), sim.times()) == ([0, 2, 1], [0, 0, 5])


def test_a_keyed_room_sees_the_event_on_a_retry_too(sim):
    on("*", sim.call(sim.task(WaitingRoom(times=9, period=5, key=lambda event: event.type), body=lambda event: None)))
    emit("paid")
    sim.started()[0].retry()
    sim.drain()
    assert handled(sim) == [0, 0]


def test_publishing_in_a_subscriber_fills_in_the_lineage(sim):
    on("first", sim.call(sim.task(body=lambda event: emit("second").offset)))
    on("second", sim.call(sim.task(body=lambda event: Stream("audit").publish("third").offset)))
    emit("first", correlation_id="request-7")
    sim.drain()
    (third,) = Stream("audit").replay()
    assert (third.correlation_id, third.causation_id) == ("request-7", "events:1")


def test_a_pump_leaves_the_subscriptions_of_other_brokers_alone(sim):
    other = type(sim)(sim.store, sim.clock)
    other.broker = "other"
    on("*", other.call("task"), name="theirs")
    emit("a")
    sim.drain()
    assert Stream("events").lag("theirs") == 1


def test_a_subscription_whose_code_is_gone_is_named_as_what_holds_the_stream(sim, caplog):
    orders = Stream("orders", retention="1h")
    orders.subscribe(sim.call(sim.task(name="index")), group="old search")
    sim.pump.beat()
    subscriptions.declared.clear()
    event = orders.publish("a")
    sim.clock.advance(2 * DAY)
    sim.pump.beat()
    sim.pump.beat()
    status = orders.status()
    group = status.groups[status.held_by]
    assert (group.name, group.task, group.declared, status.length) == ("old search", "index", event.timestamp, 1)
    assert caplog.text.count("no worker has declared the subscription 'old search'") == 1
    orders.delete_group("old search")
    assert orders.status().length == 0


def test_a_subscription_carries_on_after_a_gap_and_logs_it(sim, caplog):
    on("*", sim.call(sim.task()))
    fill(Stream("events"), 3)
    Stream("events").compact(before=2, force=True)
    sim.drain()
    assert handled(sim) == [2]
    assert "2 event(s) were removed" in caplog.text


def test_the_same_declaration_twice_is_one_and_a_different_one_needs_a_name(sim):
    task = sim.task()
    for channel in ("mail", "mail", "chat"):
        on("paid", sim.call(task, channel), where=lambda event: True)
    with pytest.raises(ConfigurationError, match="give each its own name="):
        on("paid", sim.call(task, "mail"), where=lambda event: False)
    emit("paid")
    sim.drain()
    assert sorted(sent.args[1] for _, sent in sim.starts if sent.task == task) == ["chat", "mail"]


def test_a_pump_with_no_subscriptions_makes_no_call_for_streams_between_beats(sim, monkeypatch):
    Stream("orders", retention="1h").publish("a")
    sim.pump.beat()
    for name in ("poll", "sweep", "take"):
        monkeypatch.setattr(stream_store(sim.store), name, None)
    assert sim.pump.tick() == 3_600_000
