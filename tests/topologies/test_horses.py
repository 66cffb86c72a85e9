"""RQ's work horses borrow their connections also when the store is on another kind of server than the queue."""

from later_plugins import BatchResults
from tests.support.rig import running
from tests.support.waiting import wait_until

from .servers import ask

APP = "tests.topologies.cluster_app"


def test_horses_report_to_a_cluster_without_connecting_for_each_job(request, cluster, monkeypatch):
    cluster.flush()
    node = cluster.owner("{later}")
    monkeypatch.setenv("RIG_CLUSTER", f"redis://127.0.0.1:{node.port}")

    def connections():
        return ask(node, "INFO", "stats")["total_connections_received"]

    with running(request, "rq-redis-redis", app=APP) as rig:
        assert rig.store.address == "redis+cluster://"
        rig.worker("-c", APP)
        before = connections()
        with rig.later.Batch() as batch:
            batch.extend(rig.call("clustered", number) for number in range(30))
        rig.notes("clustered", 10)
        ask(node, "CLIENT", "KILL", "TYPE", "normal")
        wait_until(lambda: len(BatchResults(batch.id).results()) == 30, 60)
        assert list(BatchResults(batch.id).results().values()) == [f"é{number}" for number in range(30)]
        assert sorted(rig.values("clustered")) == list(range(30))
        assert connections() - before < 25
