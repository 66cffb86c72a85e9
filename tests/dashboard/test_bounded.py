"""No page asks more of a large store than of a small one. SQLite counts its instructions exactly."""

from later_plugins import Batch, WaitingRoom

from .visiting import one_store
from .work import fill

PAGES = [
    ("/", {}),
    ("/rooms", {}),
    ("/rooms/room", {"room": "crm"}),
    ("/jobs", {}),
    ("/jobs", {"state": "waiting", "room": "crm"}),
    ("/jobs", {"state": "failed"}),
    ("/jobs", {"state": "waiting", "tag": "half"}),
    ("/jobs", {"state": "waiting", "tag": "half", "batch": "large"}),
    ("/jobs/confirm", {"action": "cancel", "room": "crm"}),
    ("/batches", {}),
    ("/batches/batch", {"id": "large"}),
    ("/workers", {}),
]


@one_store
def test_no_page_costs_more_as_the_store_grows(sim, operator):
    fill(sim)
    task = sim.task(WaitingRoom("crm", times=1, period="1h", key="value"))

    def grow(numbers):
        with Batch("large") as batch:
            batch.extend(sim.call(task, number // 2).set(tags=["half"] * (number % 2)) for number in numbers)

    def cost(route, query):
        ticks = []
        with sim.store.step(write=False) as step:
            step.connection.set_progress_handler(lambda: ticks.append(1), 10)
        assert operator.open(route, **query).status == 200
        assert ticks
        return len(ticks)

    grow(range(2_000))  # enough to reach every bound
    before = [cost(*page) for page in PAGES]
    grow(range(2_000, 5_000))
    assert [
        (page, small, large) for page, small in zip(PAGES, before, strict=True) if (large := cost(*page)) > 1.2 * small
    ] == []
