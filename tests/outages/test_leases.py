"""Leases in workers that run jobs in their main process."""

import signal
from contextlib import suppress

import psutil
import pytest
import redis

from later_plugins import BatchResults, JobHandle
from later_plugins.storage.opening import open_store
from later_plugins.storage.portable import pack, unpack
from tests.support.rig import LEASE, running
from tests.support.waiting import wait_until

APP = "tests.outages.app"


def deputies(worker):
    found = []
    for process in worker.tree():
        with suppress(psutil.NoSuchProcess):  # one that was killed may end as it is read
            if "lease_process.main" in " ".join(process.cmdline()):
                found.append(process)
    return found


@pytest.mark.parametrize(
    ("setup", "kind"),
    [
        ("celery-redis-redis", "gevent"),
        ("celery-sqlite-sqlite", "threads"),
        ("rq-redis-redis", "later_rq.SimpleWorker"),
    ],
)
def test_a_job_that_keeps_the_interpreter_keeps_its_lease_and_its_neighbours(request, setup, kind):
    with running(request, setup, app=APP, backend=False) as rig:
        rig.worker(kind=kind, queues=["other"])  # whose pump would end a lease
        rig.worker(kind=kind)
        with rig.batch() as batch:
            ids = [batch.add(rig.call("busy", "go"))] if rig.host == "celery" else []
            rig.notes("busy", len(ids))
            ids.append(batch.add(rig.call("hog", LEASE + 2)))
        rig.notes("hog", 1)
        rig.release("go")
        wait_until(lambda: {rig.state(job_id) for job_id in ids} == {"succeeded"})
        assert BatchResults(batch.id).wait(60).succeeded == len(ids)
        for job_id in ids:
            assert [entry.state for entry in JobHandle(job_id).history()] == ["queued", "running", "succeeded"]


def test_the_lease_process_starts_with_a_tracked_job_is_replaced_and_covers_for_no_stopped_or_dead_worker(request):
    with running(request, "celery-redis-redis", app=APP) as rig:
        rig.worker(kind="solo", queues=["other"])
        worker = rig.worker(kind="solo")
        rig.send("echo")
        rig.notes("echo", 1)
        assert deputies(worker) == []
        with rig.batch() as batch:
            job_id = batch.add(rig.call("busy", "go"))
        (first,) = wait_until(lambda: deputies(worker))
        first.kill()
        wait_until(lambda: set(deputies(worker)) - {first})
        worker.signal(signal.SIGSTOP)
        rig.wait_for_state(job_id, "failed")
        worker.signal(signal.SIGKILL)
        wait_until(lambda: not worker.tree())


def assert_travels(store):
    known, copy = store.identify(), unpack(pack(store))
    copy._id = None  # or it would give its id to any empty store
    assert copy.identify() == known
    copy.close()


@pytest.mark.parametrize("store", ["redis", "sqlite"], indirect=True)
def test_a_packed_store_opens_as_the_same_store(store):
    assert_travels(store)


def test_so_does_one_that_was_given_a_client_and_a_prefix(redis_server):
    with redis.Redis("127.0.0.1", redis_server.port) as client:
        assert_travels(store := open_store(client, key_prefix="{travels}:"))
        store.close()
        client.delete(store.prefix + "meta")
