"""Lets the load come to rest, and gathers what the store and the jobs' own notes say happened."""

import json
import time
from contextlib import suppress
from dataclasses import dataclass

from later_plugins import BatchNotFound
from later_plugins.core.durations import DAY
from later_plugins.core.messages import ENDED
from later_plugins.jobs.store import job_store
from later_plugins.jobs.takings import Worker
from later_plugins.storage.lockstep import read_each
from tests.support.leaks import contents


@dataclass
class Evidence:
    app: object
    notes: dict
    jobs: dict
    """Every record in the store, by id, with ``failure`` and ``history`` as (time, state, attempt, detail)."""
    batches: dict
    runs: dict
    events: list
    unanswered: list
    """Workers that ran no job from their own queue after the last fault, or whose pump is silent."""
    last_words: list
    """The logs of the workers that quit."""
    leftovers: list


def gather(world, timeout):
    """What has not come to rest in ``retry_timeout`` seconds is left for the checks to name."""
    rig, later = world.rig, world.rig.later
    rig.release("enough")
    world.wait(lambda: not world.sender.alive, "the sender to stop")
    later.Schedule("tick").delete()
    batch_ids = list(_close_batches(rig))
    probes = {n: later.defer(rig.call("metered", "probe").set(queue=f"own{n}")).id for n in world.workers}
    rig.jobs.orders.publish("order.placed", "last")

    def at_rest():
        time.sleep(0.2)
        return (
            not rig.jobs.orders.lag("jobs")
            and all(job["state"] in ENDED for job in read_jobs(rig.store).values())
            and len(world.present()) == len(world.workers)
            and not (rig.store.kind == "sqlite" and "later_broker_messages" in contents(rig.store))
        )

    with suppress(AssertionError):
        world.wait(at_rest, "the load to come to rest", timeout)
    present = world.present()
    rig.freeze(*world.workers.values())
    for worker in world.workers.values():
        worker.kill()

    jobs = read_jobs(rig.store)
    kinds = ("began", "ended", "job", "batch", "event", "run", "crash")
    run_ids = {*rig.values("run"), *(job["owner"]["id"] for job in owned(jobs, "step"))}
    return Evidence(
        app=rig.jobs,
        notes={kind: rig.notes(kind) for kind in kinds},
        jobs=jobs,
        batches={bid: later.BatchResults(bid).status() for bid in batch_ids},
        runs={run_id: later.WorkflowRun(run_id).status() for run_id in run_ids},
        events=list(rig.jobs.orders.replay()),
        unanswered=[n for n, probe in probes.items() if n not in present or jobs[probe]["state"] not in ENDED],
        last_words=[worker.log for worker in world.quitters],
        leftovers=_leftovers(rig),
    )


def owned(jobs, kind):
    return [job for job in jobs.values() if (job.get("owner") or {}).get("kind") == kind]


def _close_batches(rig):
    """A batch whose sender died inside its block waits to be resumed."""
    for bid in rig.values("opening"):
        with suppress(BatchNotFound):
            if rig.later.BatchResults(bid).status().open:
                with rig.later.Batch(bid):
                    pass
            yield bid


def read_jobs(store):
    if store.kind == "redis":
        found = [(vars(each.job), each.history, each.failure and vars(each.failure)) for each in _every_record(store)]
    else:
        with store.step(write=False) as step:
            rows = step.execute("SELECT id, record, history, failure FROM later_jobs").fetchall()
        found = [(json.loads(job) | {"id": id}, lines, json.loads(why or "0")) for id, job, lines, why in rows]
    return {
        job["id"]: job | {"history": list(map(json.loads, lines.splitlines())), "failure": failure}
        for job, lines, failure in found
    }


def _every_record(store):
    """Found by their keys, so that a job which no index lists is seen."""
    ids = set()
    for start in (f"{store.prefix}job:", f"{store.prefix}ended:"):
        ids.update(key.decode().removeprefix(start) for key in store.client.scan_iter(f"{start}*", count=10_000))
    return filter(None, read_each(store, job_store(store).read, ids))


def _leftovers(rig):
    """What the store still holds when a pump has been through it, long after every retention has run out."""
    store, orders = rig.store, rig.jobs.orders
    orders.delete_group("jobs")
    now = store.now()
    for _ in range(4):
        now += 100 * DAY
        store.clock = lambda now=now: now
        for _ in range(1_000):
            if job_store(store).tick("nobody", budget=500, sleep=1_000).result:
                break
    orders.compact()
    job_store(store).beat(Worker("last", "last"), {}, leaving=True)  # forgets the workers that are gone
    job_store(store).tick("nobody", budget=500, sleep=1_000)
    left = contents(store)
    if store.kind == "redis":
        left = [key for key in left if store.client.ttl(store.prefix + key) == -1]  # the rest expire, or are the host's
    return left
