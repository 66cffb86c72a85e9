"""A store in format 1 is upgraded on a cluster, through a client that speaks RESP3 and decodes."""

import pytest

from later_plugins.repair.walk import walk
from later_plugins.storage.opening import open_store
from tests.upgrade import conftest
from tests.upgrade.programs.engine import ITS_NEW_NAME


@pytest.fixture
def target(cluster, monkeypatch):
    cluster.flush()
    with cluster.client(protocol=3, decode_responses=True) as client:
        monkeypatch.setattr(conftest, "open_store", lambda url: open_store(client))
        yield f"redis://127.0.0.1:{cluster.owner('{later}').port}"


def test_parked_jobs_come_through_under_their_brokers_new_name(resume):
    app = resume("renamed", ITS_NEW_NAME)
    assert app.sim.store.address == "redis+cluster://"
    app.sim.tick()
    app.sim.advance("25m")
    assert app.sim.ran("api") == ["urgent", "parked-1", "parked-2", "parked-3"]
    assert not any(walk(app.sim.store, repair=False))
