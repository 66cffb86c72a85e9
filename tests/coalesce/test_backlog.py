"""How a backlog of items is counted, estimated and given up, on every store."""

import pytest

from later_plugins import WaitingRoom, coalesce, find_jobs
from later_plugins.jobs.attempts import Completion
from later_plugins.jobs.store import job_store
from later_plugins.rooms.constants import ITEMS_PER_STEP
from later_plugins.rooms.known import known_rooms
from later_plugins.stats.queries import queue_demand

from .by_hand import calls, on_real_stores
from .test_faults import send, send_many, task

pytestmark = pytest.mark.filterwarnings("ignore::later_plugins.NoWorkerWarning")


@pytest.mark.parametrize(
    "room", [WaitingRoom(times=1, period=60), WaitingRoom(times=10, period=60, cost=lambda items: len(items))]
)
@on_real_stores
def test_a_backlog_drains_when_its_room_says(sim, room):
    task(sim, coalesce(size=10, wait=0), room)
    send(sim, range(40))
    calls(sim)[0].end()
    status = known_rooms(sim.store)["update"].status()
    assert (status.waiting, status.drains_at.timestamp() * 1_000 - sim.store.now()) == (30, 180_000)
    sim.advance(179, lambda: [call.end() for call in calls(sim)])
    sim.clock.advance(1_000)
    assert [call.items for call in calls(sim)] == [list(range(30, 40))]


def test_demand_counts_calls(sim):
    task(sim, coalesce(size=10, wait=0), WaitingRoom(times=100, period=60))
    send(sim, range(25))
    assert sum(queue_demand(sim.store).values()) == 3


def test_items_on_a_queue_with_no_worker_hurry_no_others(sim):
    task(sim, coalesce(size=3, wait=5))
    send(sim, range(3), queue="unserved")
    sim.clock.advance(6_000)
    send(sim, "ab")
    assert calls(sim) == []
    send(sim, "cd")
    assert [call.items for call in calls(sim)] == [["a", "b", "c"]]
    sim.clock.advance(5_000)
    assert [call.items for call in calls(sim)] == [["d"]]


@pytest.mark.parametrize("redelivers", [True, False])
@on_real_stores
def test_a_large_call_is_lost_in_several_steps(sim, redelivers):
    count = ITEMS_PER_STEP + 5
    task(sim, coalesce(size=count, wait=0))
    send_many(sim, count, redelivers=redelivers)
    [call] = calls(sim)
    job_store(sim.store).finish(Completion(call.held.ticket.id, call.held.token, "lost"))
    assert find_jobs(state="running").count() == 4
    sim.tick()
    assert find_jobs(state="waiting" if redelivers else "failed").count() == count
    assert [call.items for call in calls(sim)] == [list(range(count))] * redelivers
