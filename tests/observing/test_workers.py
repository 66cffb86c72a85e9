"""Alerts and history with real workers."""

import pytest

from later_plugins.stats.queries import queue_history
from tests.support.rig import running
from tests.support.waiting import wait_until

APP = "tests.observing.app"


@pytest.mark.parametrize(
    ("setup", "kind"),
    [
        ("celery-redis-redis", "prefork"),
        ("celery-redis-sqlite", "gevent"),
        ("rq-redis-redis", None),
        ("local-sqlite-sqlite", None),
    ],
)
def test_hooks_hear_of_alerts_and_cannot_harm_their_worker(request, setup, kind):
    with running(request, setup, app=APP) as rig:
        worker = rig.worker(kind=kind, env={"LATER_APP": APP})
        unrun = rig.later.defer(rig.call("costly", 11))
        rig.notes("alert", 1, value="failed_unrun", job=unrun.id, room="costly")
        worker.wait_for_log("the pager is down")
        expected = ["failed_unrun"]
        if kind != "gevent":  # where jobs and hooks share the one process
            lost = rig.later.defer(rig.call("die"))
            rig.notes("alert", 1, value="lost", job=lost.id)
            expected.append("lost")
        rig.later.defer(rig.call("opened"))
        assert rig.values("opened", 1) == [[worker.pid] if kind == "gevent" else []]

        def failures():
            return sum(point.failed for point in queue_history(rig.store, "default", rig.store.now() - 600_000))

        wait_until(lambda: failures() == len(expected))
        assert rig.values("alert") == expected
        assert worker.log.count("failed_unrun: job") == 1
