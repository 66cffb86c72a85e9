"""The checks can fail: with guards taken out of the workers, the checks for their claims do."""

import pytest

from later_plugins.storage.scripts import Script
from tests.support.lua import BODIES
from tests.support.rig import LEASE

from . import busy_fleet
from .checks import violations
from .evidence import gather, owned, read_jobs
from .faults import kill_worker
from .guards import GUARDS
from .world import world_of


def repeats(world, kind, field):
    causes = [job["owner"][field] for job in owned(read_jobs(world.rig.store), kind)]
    return len(set(causes)) < len(causes)


@pytest.mark.parametrize("name", GUARDS)
def test_a_guard_is_in_some_script(name):
    text, _ = GUARDS[name]
    assert any(text in Script(body, as_written=True).source for body in BODIES), (
        f"no script has {text!r}: update it in guards.py"
    )


def test_without_the_limit_the_stamp_and_the_deletion_the_checks_find_bursts_repeats_and_leaks(request):
    with world_of(request, "local-redis-redis", 1, "the limit,the schedule's stamp,the deletion") as world:
        world.begin()
        rig = world.rig
        for call in [rig.call("slow")] * 12 + [rig.call("metered", "a")] * 30:
            rig.later.defer(call)
        world.wait(lambda: repeats(world, "schedule", "at"), "two pumps to fire one occurrence")
        found = violations(gather(world, timeout=60))
    assert found.keys() == {"rates", "concurrency", "occurrences", "leaks"}, found


def test_without_leases_owners_and_acknowledgements_the_checks_find_work_that_never_ends(request):
    without = "the expiry of a lease,telling the owner,an event's acknowledgement"
    with world_of(request, "local-redis-redis", 1, without) as world:
        world.begin()
        world.rig.notes("round", 1)
        kill_worker(world)
        world.wait(lambda: repeats(world, "event", "id"), "an event to come round again")
        found = violations(gather(world, timeout=LEASE * 1.5))
    assert {"jobs", "batches", "runs", "events", "leaks"} <= found.keys(), found
    assert any("victim" in line and "running" in line for line in found["jobs"])


def test_without_the_rooms_turn_the_check_finds_quota_unused_behind_a_backlog(request):
    with world_of(request, "local-redis-redis", 1, "the rooms' turn") as world:
        [found] = busy_fleet.watch(world, seconds=7).violations()
    assert "of the quota was used" in found
