from pathlib import Path

import pytest

import later_plugins as lp
from later_plugins.core import hosts
from later_plugins.core.messages import Ticket
from later_plugins.jobs.leases import leases
from later_plugins.schedule import definition
from later_plugins.storage.opening import open_store
from later_plugins.streams import subscriptions
from tests.support.clock import Clock
from tests.support.sim import Sent, Sim
from tests.upgrade.dumping import restore
from tests.upgrade.programs.engine import BEGAN, Engine, with_broker

STOPPED = BEGAN + 61 * 60_000 + 4_000
"""When the old worker of the dumps `engine` and `renamed` made its last step."""


@pytest.fixture(params=["redis", "sqlite"])
def target(request, tmp_path):
    return request.getfixturevalue("redis_url") if request.param == "redis" else tmp_path / "later.sqlite3"


@pytest.fixture
def opened(target):
    """Opens the store as another process would, by default a minute after the old worker died."""
    stores = []

    def opened(after=60_000):
        stores.append(store := open_store(target))
        store.clock = Clock(STOPPED + after)
        return store

    yield opened
    for store in stores:
        store.close()


@pytest.fixture
def resume(target, opened, monkeypatch):
    """Starts today's worker on a dump, with the old messages in its broker. A long lease saves turns."""
    monkeypatch.setattr(leases, "hold", lambda lease: None)
    monkeypatch.setattr(definition, "declared", {})
    monkeypatch.setattr(subscriptions, "declared", {})

    def resume(dump="engine", broker="sim", lease="30m"):
        restore(dump, target)
        lp.configure(store=(store := opened()), lease=lease)
        hosts.prefer(sim := with_broker(Sim, broker)(store, store.clock))
        app = Engine(sim)
        app.broken, app.notes = False, next(lp.Stream("notes").replay()).data
        for sent in app.notes["broker"]:
            ticket = sent["ticket"]
            sim.queue.append(Sent(**sent | {"ticket": Ticket(ticket["store"], ticket["id"], ticket["attempt"])}))
        app.declare()
        return app

    return resume


def is_file(target):
    return isinstance(target, Path)
