"""Subscribers on real workers, on eager hosts and in the fixture."""

import pytest
from celery import Celery

import later_celery
import later_plugins
import later_rq
from later_plugins import ConfigurationError, Event, Stream, emit, on
from later_plugins.testing import have_published, have_run
from tests.support.rig import running

seen = []


def record(event):
    seen.append(event)
    if event.type == "first":
        emit("second")


@pytest.fixture(autouse=True)
def _forget():
    seen.clear()


@pytest.mark.parametrize(
    ("setup", "kind", "serializer"),
    [
        ("celery-redis-redis", "prefork", None),
        ("celery-sqlite-sqlite", "solo", None),
        ("rq-redis-redis", "later_rq.Worker", None),
        ("rq-redis-sqlite", "later_rq.SimpleWorker", "rq.serializers.JSONSerializer"),
        ("local-sqlite-sqlite", None, None),
    ],
)
def test_a_real_worker_gives_subscribers_the_event_before_and_after_a_kill(request, setup, kind, serializer):
    with running(request, setup, app="tests.streams.app", options=serializer and {"serializer": serializer}) as rig:
        arguments = ["--serializer", serializer] if serializer else []
        worker = rig.worker(*arguments, kind=kind, env={"LATER_APP": "tests.streams.app"})
        data = {"customer": 1, "odd": {"__type__": "datetime", "__value__": "never"}, "big": 10**30}
        rig.jobs.orders.publish("order.created", data)
        assert rig.notes("audit", 1)[0]["lineage"] == ["orders:0", "orders:0"]
        assert rig.values("index", real=True, extra="extra", stored=True) == [data]

        worker.kill()
        rig.jobs.orders.publish("order.created", {"customer": 2})
        rig.worker(*arguments, kind=kind, env={"LATER_APP": "tests.streams.app"})
        assert rig.notes("audit", 1, value=1)


@pytest.mark.parametrize(
    ("setup", "kind"),
    [
        ("celery-redis-redis", "prefork"),
        ("rq-redis-redis", "later_rq.Worker"),
        ("rq-redis-sqlite", "later_rq.SpawnWorker"),
        ("local-sqlite-sqlite", None),
    ],
)
def test_where_does_not_run_in_a_workers_parent(request, setup, kind):
    with running(request, setup, app="tests.streams.app") as rig:
        worker = rig.worker(kind=kind, env={"LATER_APP": "tests.streams.app"})
        for total in (5, 50):
            emit("paid", total)
        assert rig.values("audit", 1) == [50]
        assert worker.pid not in {note["pid"] for note in rig.notes("where", 2)}


def assert_both_ran():
    assert [(type(event), event.type, event.causation_id) for event in seen] == [
        (Event, "first", None),
        (Event, "second", "events:0"),
    ]


def test_an_eager_celery_app_runs_subscribers_as_it_publishes(tmp_path):
    app = Celery(set_as_current=False)
    app.conf.task_always_eager = True
    later_plugins.configure(store=tmp_path / "later.sqlite3")
    on("*", app.task(record, shared=False).s())
    emit("first")
    assert_both_ran()


@pytest.mark.parametrize("host", ["celery", "rq", "local"])
def test_the_fixture_runs_subscribers_of_every_host(later, host):
    if host == "celery":
        target = Celery(set_as_current=False).task(record, shared=False)
        on("*", later_celery.call(target), where=bool)
    else:
        on("*", (later_rq if host == "rq" else later_plugins).call(target := record), where=bool)
    emit("first", delay="1h")
    later.advance("59m")
    assert target == have_run(0)
    later.advance("1m")
    assert_both_ran()
    assert len(later.runs) == 2


def test_a_blocked_read_moves_the_fixtures_clock_no_further_than_the_event(later):
    event = Stream("s").publish("a", delay="1h")
    assert Stream("s")["g"].next(timeout="1d") == event
    assert later.now == event.due
    assert Stream("empty")["g"].next(timeout=None) is None


def test_have_published_matches_types_some_keys_ids_and_counts(later):
    orders = Stream("orders")
    orders.publish("order.created", {"id": 1, "total": 5}, correlation_id=7, metadata={"by": "ann"})
    orders.publish("order.created", {"id": 2}, delay="1h")
    emit("ping", None)
    assert orders == have_published("order.created", data={"id": 1}, correlation_id=7, metadata={"by": "ann"})
    assert orders == have_published("order.*", times=2)
    assert emit == have_published("ping", data=None)
    for wrong in ({"data": {"id": 3}}, {"data": {}}, {"data": {"gone": None}}, {"times": 1}, {"causation_id": "x"}):
        assert orders != have_published("order.created", **wrong)
    with pytest.raises(ConfigurationError, match="expected a Stream"):
        assert have_published() == 7


def test_have_published_says_what_it_found_instead(later):
    Stream("orders").publish("order.created", {"id": 1})
    matcher = have_published("order.created", data={"id": 2})
    assert matcher != "orders"
    assert matcher.explain(negated=False) == [
        "expected the stream orders to have published order.created with data={'id': 2}, found 0 such among 1 event(s)",
        '0: order.created {"id": 1}',
    ]
