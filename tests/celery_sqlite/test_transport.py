"""The broker as kombu sees it."""

import sqlite3
from contextlib import ExitStack, closing

import pytest
from kombu import Connection, Exchange, Queue
from kombu.exceptions import ChannelError

from later_celery.sqlite.files import open_file
from later_celery.sqlite.queues import matches
from later_plugins.core.errors import ConfigurationError
from later_plugins.storage.base import waiting_up_to
from tests.support.clock import Clock
from tests.support.waiting import wait_until


@pytest.fixture
def connect(site):
    with ExitStack() as stack:
        yield lambda **options: stack.enter_context(Connection(site.app.conf.broker_url, transport_options=options))


@pytest.fixture
def connection(connect):
    return connect()


@pytest.fixture
def clock(site):
    store = open_file(site.app.conf.broker_url)
    store.clock = Clock()
    yield store.clock
    store.clock = None


def send(connection, body, key="q", **options):
    connection.Producer().publish(body, routing_key=key, **options)


def take(connection, queue="q"):
    return connection.default_channel.basic_get(queue)


def drain(connection, queue="q"):
    return [message.payload for message in iter(lambda: connection.default_channel.basic_get(queue, True), None)]


def test_higher_priorities_come_first_and_equals_in_order(connection):
    for body, priority in [("a", None), ("b", 5), ("c", 200), ("d", 5), ("e", 0)]:
        send(connection, body, priority=priority)
    assert drain(connection) == ["c", "b", "d", "a", "e"]


def test_bytes_headers_and_odd_queue_names_come_back_unchanged(connection):
    name = "it's a/../% queue ✓"
    send(connection, bytes(range(256)), name, headers={"big": 2**70, "none": None})
    message = take(connection, name)
    assert (message.body, message.headers) == (bytes(range(256)), {"big": 2**70, "none": None})


def test_a_header_that_no_worker_could_read_is_refused(connection):
    with pytest.raises(ValueError, match="Unsupported type"):
        send(connection, 1, headers={"odd": {"__type__": "mine", "__value__": 1}})
    assert drain(connection) == []


@pytest.mark.parametrize(
    ("kind", "expected"),
    [("direct", [["a.b"], [], []]), ("topic", [["a.b"], ["a.b", "a.c"], ["z"]]), ("fanout", [["a.b", "a.c", "z"]] * 3)],
)
def test_exchanges_route_by_bindings_made_on_another_connection(connect, kind, expected):
    keys = ["a.b", "a.*", "#.z"]
    with connect() as binder:
        for key in keys:
            Queue(key, Exchange("x", kind), key)(binder.default_channel).declare()
    sender = connect()
    for key in ("a.b", "a.c", "z"):
        send(sender, key, key, exchange="x")
    assert [drain(sender, key) for key in keys] == expected


@pytest.mark.parametrize(
    ("pattern", "key", "expected"),
    [
        ("#", "", True),
        ("*", "", False),
        ("a.#", "a", True),
        ("a.*", "a.b.c", False),
        ("a.#.d", "a.b.c.d", True),
        ("a+", "aa", False),
        ("#." * 60 + "b", "a." * 60 + "c", False),
    ],
)
def test_topic_patterns_follow_amqp(pattern, key, expected):
    assert matches(pattern, key) is expected


def test_a_requeued_message_keeps_its_place_and_says_so(connection):
    send(connection, 1)
    send(connection, 2)
    first = take(connection)
    assert first.delivery_info["redelivered"] is False
    first.requeue()
    again = take(connection)
    assert (again.payload, again.delivery_info["redelivered"]) == (1, True)
    again.reject()
    connection.default_channel.basic_recover(requeue=True)
    assert drain(connection) == [2]


def test_closing_returns_what_was_not_acknowledged(connect, connection):
    for body in (1, 2, 3):
        send(connection, body)
    with connect() as consumer:
        take(consumer)
        take(consumer).ack()
    assert drain(connection) == [1, 3]


def test_size_and_purge_count_only_ready_messages(connection):
    channel = connection.default_channel
    with pytest.raises(ChannelError, match="NOT_FOUND"):
        channel.queue_declare("q", passive=True)
    for body in range(3):
        send(connection, body)
    held = take(connection)
    assert channel.queue_declare("q", passive=True).message_count == 2
    assert channel.queue_purge("q") == 2
    held.requeue()
    assert drain(connection) == [0]


def test_channels_take_turns_and_remote_control_goes_first(connection):
    heard = []
    for queue in ("a", "b", "control"):
        channel = connection.channel()
        options = {"callbacks": [lambda body, _: heard.append(body)], "no_ack": queue == "control"}
        connection.Consumer([Queue(queue)], channel, **options).consume()
        for _ in range(2):
            send(connection, queue, queue)
    for _ in range(6):
        connection.drain_events(timeout=30)
    assert heard == ["control", "control", "a", "b", "a", "b"]


def test_queues_take_turns(connection):
    for key in "aaabb":
        send(connection, key, key)
    seen = []
    with connection.Consumer([Queue("a"), Queue("b")], callbacks=[lambda body, _: seen.append(body)], no_ack=True):
        for _ in range(5):
            connection.drain_events(timeout=30)
        with pytest.raises(TimeoutError):
            connection.drain_events(timeout=0.01)
    assert "".join(seen) == "ababa"


def test_a_late_acknowledgement_leaves_the_new_holder_its_message(connect, clock):
    slow, quick = connect(), connect()
    send(slow, 1)
    stale = take(slow)
    clock.advance(31_000)
    quick.default_channel.queue_declare("mine", exclusive=True)  # a new lease sweeps the lapsed ones
    fresh = take(quick)
    stale.ack()
    fresh.requeue()
    assert drain(quick) == [1]


def test_a_dead_clients_queue_stops_filling_and_is_swept(site, connect, connection, clock):
    Queue("reply", Exchange("x", "fanout"), exclusive=True, durable=False)(connect().default_channel).declare()
    send(connection, 1, exchange="x")
    clock.advance(31_000)
    send(connection, 2, exchange="x")
    assert site.column("SELECT queue FROM later_broker_messages") == ["reply"]
    connection.default_channel.queue_purge("other")
    send(connection, 3, "reply", delivery_mode=1)
    for table in ("messages", "queues", "bindings", "users", "leases"):
        assert site.column(f"SELECT * FROM later_broker_{table}") == []


def test_a_queue_with_an_idle_limit_goes_once_unused_for_that_long(site, connection, clock):
    channel = connection.default_channel
    for name in ("idle", "used"):
        Queue(name, expires=5)(channel).declare()
    with connection.Consumer([Queue("used", expires=5)]):
        clock.advance(6_000)
        channel.queue_purge("other")
        assert site.column("SELECT name FROM later_broker_queues") == ["used"]


def test_an_acknowledgement_during_an_outage_is_written_afterwards(site, connect):
    connection = connect(visibility_timeout="3s")
    send(connection, 1)
    message = take(connection)
    with closing(sqlite3.connect(site.folder / "jobs.sqlite3")) as other, waiting_up_to(0):
        other.execute("BEGIN IMMEDIATE")
        message.ack()
    wait_until(lambda: not site.column("SELECT id FROM later_broker_messages"))


def test_a_message_waits_for_the_disk_once(connection):
    send(connection, "first")
    statements = []
    connection.transport.store._connection.set_trace_callback(statements.append)
    take(connection).ack()
    send(connection, "second")
    modes = [text.split()[-1] for text in statements if text.startswith(("PRAGMA synchronous", "BEGIN IMMEDIATE"))]
    assert modes == ["NORMAL", "IMMEDIATE", "IMMEDIATE", "FULL", "IMMEDIATE"]


def test_the_url_is_shown_as_it_was_written(site, connection):
    assert connection.as_uri() == connection.clone().as_uri() == site.app.backend.as_uri() == site.app.conf.broker_url


@pytest.mark.parametrize(
    ("url", "options", "cause"),
    [
        ("later+sqlite://jobs.db", {}, "names no file"),
        ("later+redis://localhost", {}, "not a SQLite URL"),
        ("later+sqlite:///{}/absent/jobs.db", {}, "folder does not exist"),
        ("later+sqlite:///{}/jobs.db", {"visibility_timeout": 0}, "too short"),
    ],
)
def test_a_broker_that_cannot_work_says_why(tmp_path, url, options, cause):
    with pytest.raises(ConfigurationError, match=cause):
        Connection(url.format(tmp_path), transport_options=options).connect()
