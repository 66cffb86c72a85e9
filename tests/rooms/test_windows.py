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
    assert sorted(sim.deliveries.values()) == [1] * 25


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
    sim.advance(3.5, lambda: stalled.extend(sim.taken()))
    sim.clock.advance(6_500)
    assert len(stalled) == 20
    for job in stalled:
        job.run()
    sim.advance(2)
    assert sim.times() == [10] * 5 + [11] * 5 + [12] * 5
    assert sim.ran() == list(range(15))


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
