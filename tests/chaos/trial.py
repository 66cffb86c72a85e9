"""One run: the load, the faults, the checks."""

from collections import Counter

from . import busy_fleet
from .checks import violations
from .evidence import gather
from .faults import faults_of, storm
from .world import world_of

SETUPS = (
    "celery-redis-redis",
    "celery-rabbit-redis",
    "celery-sqlite-sqlite",
    "rq-redis-redis",
    "local-redis-redis",
    "local-sqlite-sqlite",
)


def assert_survives(request, setup, seed, seconds=0):
    with world_of(request, setup, seed) as world:
        world.begin()
        storm(world, faults_of(setup), seconds)
        seen = gather(world, timeout=90 + seconds)
        ends = Counter(job["failure"]["type"] if job["failure"] else job["state"] for job in seen.jobs.values())
        print(f"{len(world.faults)} faults, {len(world.quitters)} workers quit, jobs: {dict(ends)}")
        assert all([seen.batches, seen.runs, seen.notes["job"], seen.notes["event"]]), "part of the load is missing"
        skewed = [note for note in seen.notes["began"] if abs(note["time"] - note["at"] / 1000) > 3000]
        assert skewed or not world.skews, "no job ran under the skewed clock"
        found = violations(seen)
        assert not found, "\n".join(f"{name}: {line}" for name, lines in found.items() for line in lines[:5])


def assert_uses_its_quota(request, setup, seconds=None):
    with world_of(request, setup, 1) as world:
        watch = busy_fleet.watch(world, seconds)
        print(f"{watch.used:.1%} of the quota was used, beside {watch.chores} other jobs")
        assert not list(watch.violations())
