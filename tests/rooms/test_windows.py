import pytest

from later_plugins import JobHandle, WaitingRoom, configure, waiting_room
from tests.support.leaks import contents


def send_many(sim, task, count, **options):
    return [sim.send(task, number, **options) for number in range(count)]


@pytest.mark.parametrize("window", ["sliding", "fixed"])
def test_exactly_times_jobs_pass_and_the_rest_follow_in_order(sim, window):
    send_many(sim, sim.task(waiting_room(times=10, period=30, window=window)), 25)
    sim.advance(29.999)
    assert sim.ran() == list(range(10))
    sim.advance(30.001)
    assert sim.ran() == list(range(25))
    assert sim.times() == [0] * 10 + [30] * 10 + [60] * 5
    assert sorted(sim.deliveries.values()) == [1] * 10 + [2] * 15


@pytest.mark.parametrize(("window", "times"), [("sliding", [0, 9, 10, 19]), ("fixed", [0, 9, 10, 10])])
def test_a_sliding_window_holds_in_any_period_and_a_fixed_one_resets(sim, window, times):
    task = sim.task(waiting_room(times=2, period=10, window=window))
    sim.send(task, 0)
    sim.advance(9)
    send_many(sim, task, 3)
    sim.advance(20)
    assert sim.times() == times


@pytest.mark.parametrize(("burst", "times"), [(1, [0, 0.25, 0.5, 0.75, 1]), (3, [0, 0, 0, 0.25, 0.5])])
def test_a_bucket_gives_its_burst_and_then_an_even_pace(sim, burst, times):
    send_many(sim, sim.task(waiting_room(times=4, period=1, window="bucket", burst=burst)), 5)
    sim.advance(2)
    assert sim.times() == times


def test_the_limit_counts_starts_so_a_stalled_worker_gets_no_burst(sim):
    send_many(sim, sim.task(waiting_room(times=5, period=1)), 30)
    stalled = []
    sim.advance(10, lambda: stalled.extend(sim.take()))
    assert len(stalled) == 5
    for job in stalled:
        job.run()
    sim.advance(2)
    assert sim.times() == [10] * 5 + [11] * 5 + [12] * 5


def test_tasks_with_one_room_name_share_its_limit(sim):
    first, second = (sim.task(waiting_room(times=2, period=10, name="api")) for _ in range(2))
    for task in (first, second, first, second):
        sim.send(task, task)
    sim.advance(10)
    assert sim.times() == [0, 0, 10, 10]


def test_two_unnamed_rooms_on_one_task_both_hold(sim):
    send_many(sim, sim.task(waiting_room(times=2, period=1), waiting_room(times=3, period=10)), 5)
    sim.advance(11)
    assert sim.times() == [0, 0, 1, 10, 10]


def test_each_retry_is_charged(sim):
    sim.send(sim.task(waiting_room(times=2, period=10)), 0)
    for _ in range(2):
        [job] = sim.started()
        job.retry()
    sim.advance(10)
    assert sim.times() == [0, 0, 10]


@pytest.mark.parametrize("store", ["redis", "sqlite"], indirect=True)
def test_a_full_log_is_bounded_and_still_never_lets_too_many_start(sim):
    configure(lease="1h")
    task = sim.task(waiting_room(times=300, period=1000))
    for number in range(330):
        sim.send(task, number)
        sim.advance(0.01)
    sim.advance(1000)
    times = sim.times()
    assert len(times) == 330
    assert all(later - earlier >= 1000 - 1e-6 for earlier, later in zip(times, times[300:], strict=False))


def test_a_cancelled_job_gives_up_its_place_and_its_host_is_told(sim):
    ids = send_many(sim, sim.task(waiting_room(times=1, period=10)), 3)
    sim.drain()
    assert JobHandle(ids[1]).cancel()
    sim.advance(10)
    assert sim.ran() == [0, 2]
    assert sim.notices == [(ids[1], "cancelled")]


def test_permits_go_only_to_queues_with_a_worker(sim):
    task = sim.task(waiting_room(times=1, period=10))
    sim.queues = ["default", "other"]
    send_many(sim, task, 2, queue="other")
    sim.drain()
    sim.queues = ["default"]
    sim.send(task, "live")
    sim.advance(20)
    assert sim.ran() == [0, "live"]
    sim.queues = ["other"]
    sim.advance(0)
    assert sim.ran() == [0, "live", 1]


def test_a_slow_queue_gives_its_permits_back_to_one_that_waits(sim):
    task = sim.task(waiting_room(times=2, period=1))
    sim.queues = ["default", "slow"]
    send_many(sim, task, 2, queue="slow")
    stuck = sim.take()
    sim.send(task, "fast")

    def work():
        for job in stuck:
            job.renew()
        sim.drain()

    sim.advance(30, work)
    assert sim.ran() == ["fast"]
    assert [job.start() for job in stuck] == [True, False]
    sim.advance(1)
    assert sim.times() == [30, 30, 31]


def test_a_slow_queue_keeps_its_permits_while_nobody_else_wants_them(sim):
    send_many(sim, sim.task(waiting_room(times=2, period=1)), 6)
    held = sim.take()
    sim.advance(200, lambda: [job.renew() for job in held])
    assert sim.queue == []
    assert all(job.start() for job in held)


def test_finished_work_leaves_nothing_behind(sim):
    rooms = WaitingRoom("a", times=2, period=5, key="key", concurrency=1), WaitingRoom("b", times=3, period=5)
    task = sim.task(*rooms)
    for number in range(12):
        sim.send(task, number, number % 4)
    sim.advance(60)
    assert len(sim.ran()) == 12
    sim.pump.stop()
    sim.clock.advance(2 * 86_400_000)
    sim.tick()
    assert contents(sim.store) == []
