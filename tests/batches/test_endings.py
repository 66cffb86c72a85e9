import copy

import pytest

from later_plugins import Batch, BatchResults, JobHandle, RetryAfter, waiting_room
from tests.support.marks import on_real_stores
from tests.support.waiting import wait_until


def counts(batch):
    status = BatchResults(batch).status()
    return status.succeeded, status.failed, status.cancelled, status.pending, status.done


def test_callbacks_wait_for_the_block_and_every_member_and_run_once(sim, tasks):
    with Batch(**tasks.callbacks) as batch:
        batch.add(sim.call("echo", 1))
        sim.drain()
        assert (tasks.seen, BatchResults(batch).status().open) == ([], True)
        batch.add(sim.call("echo", 2))
    assert tasks.seen == []
    sim.advance(120)
    assert tasks.seen == [("complete", 2, 0, 0), ("success", 2, 0, 0)]


def test_an_empty_batch_completes(sim, tasks):
    with Batch(**tasks.callbacks):
        pass
    sim.drain()
    assert tasks.seen == [("complete", 0, 0, 0), ("success", 0, 0, 0)]


def test_a_failed_member_runs_on_complete_alone(sim, tasks):
    with Batch(**tasks.callbacks) as batch:
        batch.extend((number, sim.call("invert", number)) for number in (0, 2))
    sim.drain()
    assert (tasks.seen, BatchResults(batch).results()) == ([("complete", 1, 1, 0)], {"2": 0.5})
    failure = BatchResults(batch).errors()["0"]
    assert (failure.type, failure.message, "1 / number" in failure.traceback) == (
        "ZeroDivisionError",
        "division by zero",
        True,
    )


def test_a_block_that_raises_never_reports_success_and_loses_nothing_it_read(sim, tasks):
    batch = Batch(**tasks.callbacks)
    with pytest.raises(ZeroDivisionError), batch:
        batch.extend(sim.call("echo", 1 // number) for number in (1, 1, 0))
    sim.drain()
    assert (tasks.seen, BatchResults(batch).status().aborted) == ([("complete", 2, 0, 0)], True)


def test_a_member_delivered_twice_counts_once(sim, tasks):
    with Batch() as batch:
        batch.add(sim.call("echo", 1)), batch.add(sim.call("echo", 2))
    sim.queue[1:] = [copy.copy(sim.queue[0])]
    sim.drain()
    assert counts(batch) == (1, 0, 0, 1, False)


def test_a_member_that_will_be_retried_is_not_yet_a_failure(sim, tasks):
    with Batch() as batch:
        batch.add(sim.call("echo", 1))
    sim.started()[0].retry()
    assert counts(batch) == (0, 0, 0, 1, False)
    sim.drain()
    assert counts(batch) == (1, 0, 0, 0, True)


def test_work_starts_while_a_slow_generator_is_still_feeding(sim, tasks):
    def slow():
        yield sim.call("echo", 1)
        wait_until(lambda: sim.queue)
        yield sim.call("echo", 2)

    with Batch() as batch:
        batch.extend(slow())
    assert counts(batch)[3] == 2


def test_a_sender_that_died_resumes_and_each_member_is_sent_once(sim, tasks):
    def fill(batch, count):
        return [batch.add(sim.call("echo", number), key=number) for number in range(count)]

    early = fill(Batch(id="import", **tasks.callbacks).__enter__(), 2)
    sim.drain()
    for _ in range(2):
        with Batch(id="import", **tasks.callbacks) as batch:
            assert fill(batch, 4)[:2] == early
        sim.drain()
    assert sim.ran("echo") == [0, 1, 2, 3]
    assert tasks.seen == [("complete", 4, 0, 0), ("success", 4, 0, 0)]


def test_a_block_that_raised_can_be_run_again_to_success(sim, tasks):
    with pytest.raises(KeyError), Batch(id="import", **tasks.callbacks):
        raise KeyError
    sim.drain()
    with Batch(id="import"):
        pass
    sim.drain()
    assert [name for name, *_ in tasks.seen] == ["complete", "complete", "success"]


def test_a_batch_left_open_is_given_up_a_day_after_its_last_member(sim, tasks):
    batch = Batch(**tasks.callbacks).__enter__()
    sim.clock.advance(80_000_000)
    batch.add(sim.call("echo", 1))
    sim.clock.advance(86_399_999)
    sim.drain()
    assert BatchResults(batch).status().open
    sim.advance(0.001)
    assert (tasks.seen, BatchResults(batch).status().aborted) == ([("complete", 1, 0, 0)], True)


def test_retry_failed_reruns_only_the_failures_even_weeks_later(sim, tasks):
    broken = {1, 3}
    task = sim.task(body=lambda number: 1 / (number not in broken))
    with Batch(**tasks.callbacks) as batch:
        batch.extend((number, sim.call(task, number)) for number in range(4))
    sim.drain()
    sim.clock.advance(20 * 86_400_000)
    for number in (1, 3):
        assert Batch(id=batch.id).retry_failed() == len(broken)
        assert not BatchResults(batch).status().done
        broken.remove(number)
        sim.drain()
    assert sim.ran(task) == [0, 1, 2, 3, 1, 3, 3]
    assert tasks.seen == [("complete", 2, 2, 0), ("complete", 3, 1, 0), ("complete", 4, 0, 0), ("success", 4, 0, 0)]
    assert (list(BatchResults(batch).results()), BatchResults(batch).errors()) == (list("0123"), {})
    assert Batch(id=batch.id).retry_failed() == 0


def test_retrying_one_member_by_its_id_reopens_its_batch(sim, tasks):
    with Batch(**tasks.callbacks) as batch:
        job = JobHandle(batch.add(sim.call("echo", 1)))
    sim.started()[0].finish(error=OSError())
    sim.drain()
    assert job.retry()
    sim.drain()
    assert tasks.seen == [("complete", 0, 1, 0), ("complete", 1, 0, 0), ("success", 1, 0, 0)]


@on_real_stores
def test_cancel_stops_every_member_that_has_not_started(sim, tasks):
    task = sim.task(waiting_room(times=2, period=60))
    with Batch(**tasks.callbacks) as batch:
        batch.extend(sim.call(task, number) for number in range(450))
    running, taken = sim.taken()
    running.start()
    Batch(id=batch.id).cancel()
    assert (taken.start(late=True), counts(batch)) == (False, (0, 0, 449, 1, False))
    running.finish()
    sim.advance(120)
    assert (sim.ran(task), tasks.seen) == ([0], [("complete", 1, 0, 449)])


def test_passing_max_failures_cancels_the_rest_and_what_is_added_later(sim, tasks):
    with Batch(max_failures=1, **tasks.callbacks) as batch:
        batch.extend(sim.call("invert", number) for number in (0, 1, 0, 1, 1))
        sim.drain()
        batch.add(sim.call("invert", 1))
    sim.drain()
    assert (sim.ran("invert"), tasks.seen) == ([0, 1, 0], [("complete", 1, 2, 3)])


def test_a_callback_has_its_own_queue_and_can_be_retried(sim, tasks):
    with Batch(on_success=tasks.callbacks["on_success"].set(queue="reports")) as batch:
        pass
    assert sim.started() == []
    sim.queues = ["reports"]
    sim.started()[0].finish(error=OSError())
    assert BatchResults(batch).status().failed_callbacks == ("on_success",)
    assert batch.retry_failed() == 1
    sim.drain()
    assert (tasks.seen, BatchResults(batch).status().failed_callbacks) == ([("success", 0, 0, 0)], ())


@pytest.mark.parametrize("back", [lambda job: job.retry(), lambda job: job.postpone(RetryAfter("1h"))])
def test_a_running_member_of_a_cancelled_batch_does_not_go_back_to_wait(sim, back):
    with Batch() as batch:
        batch.add(sim.call(sim.task(waiting_room(times=1, period="1h")), 0))
    [job] = sim.started()
    batch.cancel()
    back(job)
    sim.drain()
    assert counts(batch) == (0, 0, 1, 0, True)


def test_an_error_that_is_not_valid_unicode_is_recorded(sim, tasks):
    with Batch() as batch:
        batch.add(sim.call("echo", 0), key="k")
    sim.started()[0].finish(error=OSError("caf\udce9"))
    assert BatchResults(batch).errors()["k"].message == "caf\udce9"
