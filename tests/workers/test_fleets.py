"""One limit over several real workers, through stalls, restarts and an outage of the store."""

import pytest

from later_plugins import BatchResults, JobHandle
from tests.support.rig import LEASE, running
from tests.support.servers import RedisServer
from tests.support.waiting import wait_until

KINDS = {"celery": "solo", "rq": "later_rq.SimpleWorker"}


def start_fleet(rig, count):
    workers = [rig.worker(kind=KINDS[rig.host], wait=False) for _ in range(count)]
    for worker in workers:
        worker.wait_for_log(" ready." if rig.host == "celery" else "Listening on")
    return workers


def assert_within_the_limit(times):
    """A quarter of a period is allowed for a loaded machine. A burst would be far closer than that."""
    times = sorted(times)
    assert min(later - earlier for earlier, later in zip(times, times[5:], strict=False)) >= 750


@pytest.mark.parametrize("count", [1, 2, 4])
@pytest.mark.parametrize("setup", ["celery-redis-redis", "rq-redis-redis"])
def test_exactly_times_jobs_pass_however_many_workers(request, setup, count):
    with running(request, setup) as rig:
        start_fleet(rig, count)
        rig.jobs.hourly_room.set_limit(times=5)
        ids = [rig.send("hourly", "key", number).id for number in range(20)]
        wait_until(lambda: sorted(map(str, map(rig.state, ids))) == ["succeeded"] * 5 + ["waiting"] * 15)
        assert len(rig.notes("hourly")) == 5


@pytest.mark.parametrize("setup", ["celery-redis-redis", "celery-sqlite-sqlite", "rq-redis-redis"])
def test_there_is_no_burst_when_every_worker_stalls_and_resumes(request, setup):
    with running(request, setup) as rig:
        workers = start_fleet(rig, 2)
        ids = [rig.send("limited", number).id for number in range(20)]
        rig.notes("limited", 6)
        rig.freeze(*workers)
        until = rig.store.now() + LEASE * 1700
        wait_until(lambda: rig.store.now() > until)
        for worker in workers:
            worker.resume()
        rig.notes("limited", 20)
        wait_until(lambda: set(map(rig.state, ids)) == {"succeeded"})
        starts = [rig.start_times([job_id])[-1] for job_id in ids]
        notes = sorted(rig.notes("limited"), key=lambda note: note["value"])
        assert [note["value"] for note in notes] == list(range(20))
        assert_within_the_limit(starts)

        # A worker that froze between a start's charge and its body runs that one body late, as the guarantees allow.
        bodies = [note["time"] * 1000 for note in notes]
        on_time = [body for start, body in zip(starts, bodies, strict=True) if not start < until < body]
        assert len(bodies) - len(on_time) <= len(workers)
        assert_within_the_limit(on_time)


@pytest.mark.parametrize("setup", ["celery-rabbit-redis", "rq-redis-sqlite"])
def test_parked_jobs_survive_a_restart_of_every_worker_and_come_out_in_order(request, setup):
    with running(request, setup) as rig:
        [worker] = start_fleet(rig, 1)
        ids = [rig.send("hourly", "key", number).id for number in range(30)]
        rig.wait_for_state(ids[-1], "waiting")
        worker.stop()
        rig.jobs.hourly_room.set_limit(times=30)
        start_fleet(rig, 1)
        assert rig.values("hourly", 30) == list(range(30))
        assert all([entry.state for entry in JobHandle(job_id).history()].count("waiting") == 1 for job_id in ids[1:])


def test_workers_sit_out_an_outage_of_the_store_and_write_outcomes_afterwards(request, tmp_path):
    with (
        RedisServer(tmp_path, "--appendonly", "yes", "--appendfsync", "always") as server,
        running(request, "celery-rabbit-redis", backend=False, redis_server=server) as rig,
    ):
        worker = rig.worker()
        with rig.batch() as batch:
            batch.add(rig.call("busy", "outage"), key="k")
        rig.notes("busy", 1)
        server.kill()
        rig.release("outage")
        rig.send("limited", "held"), rig.send("echo", "unaffected")
        rig.notes("echo", 1)
        worker.wait_for_log("the jobs that need the store wait for it")
        assert rig.notes("limited") == []
        server.start()
        assert rig.values("limited", 1) == ["held"]
        assert BatchResults(batch.id).wait(60).succeeded == 1
