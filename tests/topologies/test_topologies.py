"""Every feature, briefly, on each way of reaching Redis. ``pytest --stores=all`` runs the whole suite on them."""

from contextlib import closing

import pytest

from later_plugins import (
    Batch,
    BatchResults,
    ConfigurationError,
    Schedule,
    StoreUnavailable,
    Stream,
    WaitingRoom,
    Workflow,
    defer,
    journal,
)
from later_plugins.core import settings
from later_plugins.storage.base import retry_timeout
from later_plugins.storage.opening import open_store
from tests.cli.running import as_json, command
from tests.support.rig import running
from tests.support.waiting import wait_until

from .servers import Sentinel, ask
from .stores import TOPOLOGIES, store_on


@pytest.fixture(params=TOPOLOGIES)
def store(request):
    with store_on(request.param, request, failovers=False) as store:
        yield store


def test_every_feature_works(sim, store, request):
    limited = sim.task(WaitingRoom("api é", times=1, period=10))
    plain, noted = sim.task(), sim.task(body=lambda value: journal("entry", lambda: value))
    with Batch() as batch:
        batch.extend(sim.call(limited, number) for number in ("é", 1, 2))
    deferred = defer(sim.call(noted, "deferred"), delay=15)
    Schedule.create("often", "20s", sim.call(plain, "scheduled"))
    workflow = Workflow("flow")
    workflow.step("last", sim.call(noted, 2), after=workflow.step("first", sim.call(noted, 1)), delay=5)
    run = workflow.start()
    Stream("orders é").publish("created", {"name": "é"})
    sim.drain()
    if "sentinel" in request.fixturenames:
        request.getfixturevalue("sentinel").fail_over()
        store.identify()  # Waits out the promotion, which a command gives up on sooner than the library does.

    assert deferred.id in command("jobs")
    assert "api é" in command("top")
    assert {one["level"] for one in as_json("doctor")} <= {"ok", "warning"}
    sim.advance(20)
    assert sim.times(limited) == [0, 10, 20]
    assert list(BatchResults(batch.id).results().values()) == ["é", 1, 2]
    assert deferred.result(0) == "deferred"
    assert sim.ran(plain) == ["scheduled"]
    assert [found.name for found in Schedule.list()] == ["often"]
    assert run.results() == {"first": 1, "last": 2}
    assert [stream["group"].next(timeout=0).data for stream in Stream.all() if stream.name != "events"] == [
        {"name": "é"}
    ]


def test_a_listener_hears_notifications_and_nothing_else(store):
    with closing(store.listen("topic")) as listener:
        assert not listener.wait(0.01)
        store.notify("topic")
        assert listener.wait(30)
        assert not listener.wait(0.01)


def test_a_listener_hears_again_after_a_failover(sentinel):
    store = open_store(sentinel.client())
    with closing(store.listen("topic")) as listener:
        sentinel.fail_over()
        store.now()
        wait_until(lambda: not listener.wait(0.01))
        store.notify("topic")
        assert listener.wait(30)


def test_on_a_cluster_the_server_that_is_asked_about_is_the_one_with_the_namespace(cluster):
    evicting = cluster.owner("{later}")
    ask(evicting, "CONFIG", "SET", "maxmemory-policy", "allkeys-lru")
    try:
        with cluster.client() as client:
            elsewhere = next(name for name in "abcdef" if cluster.owner(name) is not evicting)
            for node in client.get_nodes():
                client.set_default_node(node)
                assert open_store(client, elsewhere).id
                with pytest.raises(ConfigurationError, match="allkeys-lru"):
                    open_store(client).identify()
                settings.configure(store=client)
                assert "allkeys-lru" in command("doctor", exit_code=1)
    finally:
        ask(evicting, "CONFIG", "SET", "maxmemory-policy", "noeviction")


def test_a_cluster_that_is_down_is_unavailable_and_then_recovers(cluster):
    with cluster.client() as client:
        store = open_store(client)
        known = store.id
        with closing(store.listen("topic")) as listener:
            token = retry_timeout.set(0)
            for node in cluster.nodes:
                node.kill()
            try:
                for step in (store.identify, store.now, lambda: store.listen("other")):
                    with pytest.raises(StoreUnavailable):
                        step()
                assert listener.wait(0.01)
            finally:
                retry_timeout.reset(token)
                cluster.restart()
            assert store.identify() == known
            wait_until(lambda: not listener.wait(0.01))
            store.notify("topic")
            assert listener.wait(30)


def test_celery_on_a_sentinel_broker_keeps_its_limit_and_its_batch_through_a_failover(request, sentinel):
    options = {"broker_transport_options": {"master_name": Sentinel.SERVICE}}
    with running(request, "celery-redis-redis", backend=False, options=options, redis_server=sentinel) as rig:
        assert rig.store.location.startswith("sentinel://jobs/0")
        rig.worker(kind="threads")
        with rig.batch() as batch:
            batch.extend(rig.call("limited", number) for number in range(15))
        rig.notes("limited", 5)
        sentinel.fail_over()
        after = defer(rig.call("echo", "sent during the failover"))
        [seen] = rig.notes("on_complete", 1, value=batch.id)
        assert (sorted(seen["results"].values()), seen["errors"]) == (list(range(15)), {})
        assert after.result(60) == "sent during the failover"
        notes = rig.notes("limited")
        assert sorted(note["value"] for note in notes) == list(range(15))
        starts = rig.start_times(note["id"] for note in notes)
        assert all(later - earlier >= 1000 for earlier, later in zip(starts, starts[5:], strict=False))
