"""Calls, eager mode and the choice of store, none of which needs a worker."""

import subprocess
import sys

import pytest
from celery import Celery, chain, chord, group

import later_celery
from later_celery import Batch, BatchResults, ConfigurationError, SerializationError, call, defer, waiting_room
from later_celery.envelope import Envelope, rank
from later_celery.host import host_of, process
from later_plugins.storage.current import current_store


@pytest.fixture
def make_app(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(process, "app", None)

    def make(**settings):
        app = Celery("shop", set_as_current=False)
        app.conf.update(settings)
        later_celery.configure(app=app)
        return app

    return make


def test_eager_mode_records_results_and_runs_callbacks_with_no_gate(make_app, tmp_path):
    app, seen = make_app(task_always_eager=True), []

    @app.task(shared=False)
    @waiting_room(times=1, period="1h")
    def invert(number):
        if number == 4:
            later_celery.current_batch().add(invert.s(5), key=5)
        return 1 / number

    @app.task(shared=False)
    def report(*args):
        seen.append(args)

    with Batch(on_complete=report.s("extra"), on_success=report.si()) as batch:
        batch.extend((number, invert.s(number)) for number in (0, 2, 4))
    with Batch(on_success=report.si("immutable")):
        pass
    assert BatchResults(batch.id).results() == {"2": 0.5, "4": 0.25, "5": 0.2}
    assert BatchResults(batch.id).errors()["0"].type == "ZeroDivisionError"
    assert seen == [(batch.id, "extra"), ("immutable",)]
    assert (tmp_path / "later.sqlite3").exists()


def test_what_is_not_one_task_is_refused_at_once(make_app):
    app = make_app(broker_url="memory://")

    @app.task(shared=False)
    def add(x, y): ...

    for canvas, name in [(chain(add.s(1, 2), add.s(3)), "chain"), (group(add.s(1, 2)), "group")]:
        with pytest.raises(ConfigurationError, match=f"Celery {name} is several jobs"):
            defer(canvas)
    with pytest.raises(ConfigurationError, match="Celery chord"):
        defer(chord([add.s(1, 2)], add.s(1)))
    with pytest.raises(ConfigurationError, match="not a Celery task"):
        call(lambda: None)
    with pytest.raises(TypeError, match="missing 1 required"):
        defer(call(add, 1))
    with pytest.raises(SerializationError, match="cannot be serialized"):
        defer(call(add, 1, object()))


@pytest.mark.parametrize(
    ("settings", "location"),
    [
        ({"broker_url": "redis://:secret@127.0.0.1:1/3"}, "redis://localhost:1/3"),
        ({"broker_url": "rediss://user:secret@localhost:1?ssl_cert_reqs=none"}, "redis://localhost:1/0"),
        ({"broker_url": "redis+socket:///no/such.sock?virtual_host=2"}, "unix:///no/such.sock?db=2"),
        ({"broker_url": "amqp://localhost:1", "result_backend": "redis://localhost:1/4"}, "redis://localhost:1/4"),
        ({"broker_url": "later+sqlite:///shop.sqlite3"}, "shop.sqlite3"),
        (
            {
                "broker_url": "sentinel://localhost:1;sentinel://localhost:2",
                "broker_transport_options": {"master_name": "m"},
            },
            "sentinel://m/0",
        ),
    ],
)
def test_the_store_is_the_apps_own_storage_and_choosing_it_connects_to_nothing(make_app, settings, location):
    app = make_app(**settings)
    assert location in current_store().location
    assert "secret" not in current_store().location + host_of(app).broker


def test_the_store_follows_the_brokers_key_prefix_and_then_redis_url(make_app, monkeypatch):
    make_app(broker_url="redis://localhost:1", broker_transport_options={"global_keyprefix": "shop:"})
    assert current_store().prefix == "shop:{later}:"
    app = make_app(broker_url="amqp://guest:secret@127.0.0.1:1/shop")
    with pytest.raises(ConfigurationError, match="no Redis beside its amqp broker"):
        current_store()
    monkeypatch.setenv("REDIS_URL", "redis://localhost:1/9")
    assert "localhost:1/9" in current_store().location
    assert host_of(app).broker == "celery:amqp://localhost:1/shop"


@pytest.mark.parametrize(("broker", "order"), [("redis://localhost:1", [0, 5, 9]), ("amqp://localhost:1", [9, 5, 0])])
def test_priorities_mean_in_a_room_what_they_mean_in_the_broker(make_app, broker, order):
    app = make_app(broker_url=broker)
    assert sorted([5, 0, 9], key=lambda priority: -rank(app, priority)) == order


def test_declaring_does_not_finalize_the_app():
    code = """
import celery, later_celery
app = celery.Celery(broker="redis://localhost:1")
later_celery.waiting_room(times=1, period=1)(app.task(lambda: None))
later_celery.waiting_room(times=1, period=1)(celery.shared_task(lambda: None))
assert not app.finalized and not app.configured
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_new_thread_finds_the_app():
    code = """
import celery, concurrent.futures, later_celery
from later_plugins.storage.current import current_store
app = celery.Celery("shop", broker="redis://localhost:1/5")
later_celery.Batch
assert "localhost:1/5" in concurrent.futures.ThreadPoolExecutor().submit(current_store).result().location
"""
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("broker", ["redis://localhost:1", "amqp://localhost:1"])
def test_a_calls_priority_is_higher_first_on_every_broker(make_app, broker):
    host = host_of(make_app(broker_url=broker, result_backend="redis://localhost:1"))
    messages = [host.serialize(call("task").set(priority=priority), "id") for priority in (-3, 0, 9)]
    assert [message.priority for message in messages] == [-3, 0, 9]
    sent = [Envelope.loads(message.payload).properties["priority"] for message in messages]
    assert sent == ([3, 0, 0] if broker.startswith("redis") else [0, 0, 9])
