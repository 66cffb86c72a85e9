"""``enter(park=True)`` on real workers, in jobs that have no room and were sent in the host's own way."""

import pytest

from later_plugins.rooms.reading import room_queries
from tests.support.rig import LEASE, running
from tests.support.waiting import wait_until


@pytest.mark.parametrize("setup", ["celery-redis-redis", "rq-redis-redis", "local-sqlite-sqlite"])
def test_jobs_free_their_slots_and_repeat_no_call(request, setup):
    with running(request, setup, app="tests.workers.parking_app") as rig:
        rig.worker()
        for tenant in "abc":
            rig.send("twice", tenant)
        sent = [rig.send("sync", name) for name in range(6)]
        rig.notes("done", 6)
        assert sorted(rig.values("call")) == [[name, page] for name in range(6) for page in range(3)]
        assert len(rig.notes("start")) <= 6 + 14  # four calls had no wait
        if rig.host == "celery":
            assert [job.get(30) for job in sent] == list(range(6))

        def status():
            return room_queries(rig.store).figures("rare", [], {}, totals=True)

        wait_until(lambda: (now := status())["now"] > now["since"] + 2_000 * LEASE, 30, "the room's first lapse")
        assert (status()["waiting"], sorted(rig.values("twice"))) == (3, list("abc"))
        rig.jobs.rare.set_limit(times=2)
        assert sorted(rig.values("rare", 6)) == [0, 0, 0, 1, 1, 1]
        assert not rig.notes("failure signal")
