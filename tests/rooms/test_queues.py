"""One room, whose jobs stand on queues with different workers."""

import itertools

import pytest

from later_plugins import WaitingRoom, configure, defer

pytestmark = pytest.mark.parametrize("store", ["redis", "sqlite"], indirect=True)


def fill(sim, room, **counts):
    task = sim.task(room, name="task")
    for queue, count in counts.items():
        for _ in range(count):
            defer(sim.call(task, queue).set(queue=queue))


def work(sim, seconds, **gaps):
    """The worker of each queue asks every so many milliseconds, in this order, and runs all that it gets."""
    for time in range(0, seconds * 1_000, 50):
        for queue in (queue for queue, gap in gaps.items() if time % gap == 0):
            while held := sim.take_stored(1, [queue]):
                held[0].run()
        sim.clock.advance(50)


@pytest.mark.parametrize("options", [{}, {"window": "fixed"}, {"window": "bucket", "burst": 1}])
@pytest.mark.parametrize("order", ["ab", "ba"])
def test_queues_take_turns_whichever_worker_is_quicker(sim, options, order):
    fill(sim, WaitingRoom("api", times=1, period=1, **options), a=10, b=10)
    work(sim, 10, **dict.fromkeys(order, 50))
    assert len(sim.ran()) == 10
    assert max(len(list(run)) for _, run in itertools.groupby(sim.ran()[1:])) == 1


def test_queues_take_turns_at_a_slot(sim):
    fill(sim, WaitingRoom("api", concurrency=1), a=10, b=10)
    for _ in range(10):
        [job] = sim.take_stored(9, ["a"]) + sim.take_stored(9, ["b"])
        job.run()
    assert sim.ran().count("b") >= 4


def test_a_queue_with_no_worker_costs_the_other_nothing(sim):
    fill(sim, WaitingRoom("api", times=1, period=1), nobody=5, live=5)
    work(sim, 5, live=50)
    assert sim.times() == [0, 1, 2, 3, 4]
    work(sim, 1, nobody=50)
    assert sim.ran() == ["live"] * 5 + ["nobody"]


@pytest.mark.parametrize("options", [{"times": 1, "period": 1}, {"concurrency": 1}])
def test_a_worker_that_stops_asking_costs_the_other_a_moment_at_most(sim, options):
    fill(sim, WaitingRoom("api", **options), gone=5, live=5)
    [first] = sim.take_stored(1, ["live"])
    assert sim.take_stored(1, ["gone"]) == []
    first.run()
    work(sim, 5, live=50)
    assert sim.ran() == ["live"] * 5
    assert sim.times()[-1] <= 4 * options.get("period", 0) + 0.1


def test_a_queue_whose_worker_seldom_asks_is_not_starved(sim):
    fill(sim, WaitingRoom("api", times=1, period=1), quick=40, slow=3)
    work(sim, 30, quick=50, slow=1_450)
    assert sim.ran().count("slow") == 3
    assert len(sim.ran()) >= 25


def test_a_worker_that_always_comes_too_late_does_not_keep_holding_the_other_up(sim):
    configure(lease=3)
    fill(sim, WaitingRoom("api", times=1, period=1), quick=200, slow=1)
    for _ in range(22):
        for job in sim.take_stored(1, ["slow"]):
            job.run()
        sim.queues = ["quick"]
        sim.advance(7)
    assert len(sim.ran()) >= 0.85 * 22 * 7


def test_cheap_jobs_on_one_queue_do_not_starve_a_costly_one_on_another(sim):
    task = sim.task(WaitingRoom("tokens", times=10, period=5, window="bucket", burst=10, cost="cost"))
    for name, cost in [("cheap", 1)] * 60 + [("costly", 10)]:
        defer(sim.call(task, name, None, cost).set(queue=name))
    work(sim, 7, cheap=50, costly=50)
    assert sim.times()[sim.ran().index("costly")] <= 5.5
    assert sim.ran()[-1] == "cheap"
