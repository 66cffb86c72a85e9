"""Two applications, with the same names for everything, on one Redis."""

from contextlib import contextmanager

import pytest

from later_plugins import Batch, BatchResults, Schedule, Stream, WaitingRoom, defer
from later_plugins.core import hosts, settings
from later_plugins.core.messages import Route
from later_plugins.jobs.leases import leases
from later_plugins.storage.opening import open_store
from tests.support.clock import Clock
from tests.support.sim import Sim


class App(Sim):
    def __init__(self, url, namespace, broker):
        self.broker, store = broker, open_store(url, namespace)
        store.clock = Clock()
        super().__init__(store, store.clock)

    def _message(self, sent, redelivers):
        message = super()._message(sent, redelivers)
        message.route = Route(self.broker, sent.queue)
        return message

    @contextmanager
    def active(self):
        settings.configure(store=self.store)
        hosts.prefer(self)
        yield self


@pytest.fixture(autouse=True)
def no_renewals(monkeypatch):
    monkeypatch.setattr(leases, "hold", lambda lease: None)


def test_two_namespaces_share_nothing(redis_url):
    apps = {name: App(redis_url, name, "sim") for name in ("shop", "shop:eu")}
    for name, app in apps.items():
        with app.active():
            app.task(WaitingRoom("api", times=1, period=10), name="limited")
            app.task(name="plain")
            with Batch("nightly") as batch:
                batch.extend(app.call("limited", name) for _ in range(2))
            defer(app.call("plain", name), delay=5, key="key")
            Schedule.create("often", "10s", app.call("plain", name))
            Stream("orders").publish("created", name)
    for name, app in apps.items():
        with app.active():
            app.advance(10)
            assert (app.times("limited"), app.ran()) == ([0, 10], [name] * 4)
            assert list(BatchResults("nightly").results().values()) == [name] * 2
            assert [event.data for event in Stream("orders").replay()] == [name]


def test_two_brokers_in_one_namespace_share_a_named_room_and_never_a_job(redis_url):
    apps = {name: App(redis_url, "later", name) for name in ("shop", "blog")}
    room = WaitingRoom("api", times=1, period=10)
    for name, app in apps.items():
        with app.active():
            app.task(room, name="limited")
            app.task(name="plain")
            for _ in range(2):
                defer(app.call("limited", name))
            defer(app.call("plain", name), delay=5)
            Schedule.create("often", "40s", app.call("plain", name))
    for second in range(41):
        for app in [*apps.values()] * 2:  # either pump may let out the other's job
            with app.active():
                app.clock.now = app.began + second * 1000
                app.advance(0)
    assert sorted(time for app in apps.values() for time in app.times("limited")) == [0, 10, 20, 30]
    assert {name: app.ran() for name, app in apps.items()} == {name: [name] * 4 for name in apps}
