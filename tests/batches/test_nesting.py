import pytest

from later_plugins import Batch, BatchResults, RetryAfter, current_batch, waiting_room
from tests.support.marks import on_real_stores


def opener(sim, members, **options):
    """A task that opens a child batch of ``members()``, and returns its id."""

    def body(name):
        with Batch(id=name, **options) as child:
            child.extend(members())
        return child.id

    return sim.task(body=body)


def test_a_member_can_add_members(sim, tasks):
    def crawl(depth):
        if depth:
            current_batch().extend(sim.call("crawl", depth - 1) for _ in range(2))

    sim.task(body=crawl, name="crawl")
    with Batch(**tasks.callbacks) as batch:
        batch.add(sim.call("crawl", 2))
    sim.drain()
    assert (tasks.seen, current_batch()) == ([("complete", 7, 0, 0), ("success", 7, 0, 0)], None)


def test_a_parent_waits_for_its_child(sim, tasks):
    slow = sim.task(waiting_room(times=1, period=10))
    with Batch(**tasks.callbacks) as parent:
        parent.add(sim.call(opener(sim, lambda: [sim.call(slow, 1), sim.call(slow, 2)]), "child"), key="k")
    sim.advance(9)
    assert tasks.seen == []
    sim.advance(1)
    assert tasks.seen == [("complete", 2, 0, 0), ("success", 2, 0, 0)]
    assert BatchResults(parent).results() == {"k": "child"}


def test_a_failed_child_fails_its_parent_and_retrying_the_parent_reruns_it(sim, tasks):
    divisors = [0, 1]
    flaky = sim.task(body=lambda _: 1 / divisors.pop(0))
    with Batch(**tasks.callbacks) as parent:
        parent.add(sim.call(opener(sim, lambda: [sim.call(flaky, 0), sim.call("echo", 0)]), "child"))
    sim.drain()
    assert str(BatchResults(parent).errors()["child"]) == "BatchFailed: 1 of its 2 members failed"
    assert parent.retry_failed() == 1
    sim.drain()
    assert tasks.seen == [("complete", 1, 1, 0), ("complete", 2, 0, 0), ("success", 2, 0, 0)]
    assert (len(sim.ran("echo")), BatchResults(parent).errors()) == (1, {})


def test_cancelling_a_parent_cancels_its_children(sim, tasks):
    slow = sim.task(waiting_room(times=1, period=10))
    with Batch(**tasks.callbacks) as parent:
        parent.add(sim.call(opener(sim, lambda: [sim.call(slow, number) for number in range(3)]), "child"))
    sim.drain()
    parent.cancel()
    sim.advance(30)
    assert (sim.ran(slow), BatchResults("child").status().cancelled, tasks.seen) == ([0], 2, [("complete", 1, 0, 1)])


def test_a_child_left_open_by_a_member_that_died_does_not_hold_the_parent(sim, tasks):
    with Batch(**tasks.callbacks) as parent:
        parent.add(sim.call("echo", 0))
    sim.started()[0].inside(Batch(id="child").__enter__)
    sim.advance(30)
    assert sorted(failure.type for failure in BatchResults(parent).errors().values()) == ["BatchAborted", "Lost"]
    assert tasks.seen == [("complete", 0, 2, 0)]


def test_a_retried_member_resumes_its_named_child(sim, tasks):
    def fill():
        with Batch(id="child") as child:
            child.add(sim.call("echo", "leaf"), key="leaf")

    with Batch(**tasks.callbacks) as parent:
        parent.add(sim.call(sim.task(body=lambda _: fill()), 0))
    [member] = sim.started()
    member.inside(fill)
    sim.drain()
    member.retry()
    sim.drain()
    assert (sim.ran("echo"), tasks.seen) == (["leaf"], [("complete", 2, 0, 0), ("success", 2, 0, 0)])


@on_real_stores
def test_nesting_has_a_limit(sim, tasks):
    def deeper(depth):
        with Batch(id=f"level {depth}") as child:
            child.add(sim.call("deeper", depth + 1), key="k")

    sim.task(body=deeper, name="deeper")
    deeper(0)
    sim.drain()
    assert "nest 32 deep at most" in BatchResults("level 32").errors()["k"].message
    assert BatchResults("level 0").status().done


def test_a_with_block_on_a_members_own_batch_does_not_close_the_senders(sim, tasks):
    def grow(_):
        with current_batch() as mine:
            mine.add(sim.call("echo", 1))

    with Batch(**tasks.callbacks) as batch:
        batch.add(sim.call(sim.task(body=grow), 0))
        sim.drain()
        assert (tasks.seen, BatchResults(batch).status().succeeded) == ([], 2)


@pytest.mark.parametrize("name", ["child", None])
@pytest.mark.parametrize("error", [RetryAfter(5), OSError()])
def test_a_child_whose_block_raised_in_an_earlier_attempt_does_not_fail_the_parent(sim, tasks, name, error):
    errors = [error]

    def page(_):
        with Batch(id=name) as child:
            child.add(sim.call("echo", 1), key=1)
            if errors:
                raise errors.pop()

    with Batch(**tasks.callbacks) as parent:
        parent.add(sim.call(sim.task(body=page), 0))
    sim.advance(6)
    assert bool(parent.retry_failed()) == isinstance(error, OSError)
    sim.drain()
    assert [seen for seen in tasks.seen if seen[0] == "success"] == [("success", 2 if name else 3, 0, 0)]
