"""The worker's step, on every kind of store."""

import json
from contextlib import closing

import pytest
from later_plugins.local.handful import unbegun
from later_plugins.local.store import HANDFUL, SMALL, Ending, Wish, queue_store

from later_plugins import Batch, JobHandle, call, configure, defer
from later_plugins.core.durations import DAY
from later_plugins.core.settings import settings
from later_plugins.jobs.record import READY
from later_plugins.jobs.store import job_store
from later_plugins.local.host import host
from tests.support.leaks import contents

pytestmark = pytest.mark.filterwarnings("ignore::later_plugins.NoWorkerWarning")


class Hand:
    """A worker that the test drives."""

    def __init__(self, store, clock):
        self.store, self.clock, self.queues = store, clock, queue_store(store)

    def send(self, value=None, **options):
        return defer(call("app.task", value).set(**options))

    def take(self, token="token", *, queues=(), known=("app.task",), ending=None):
        taken = self.queues.turn([ending] if ending else [], Wish(host.broker, queues, token, known))[1]
        assert len(taken) <= 1
        return taken[0] if taken else None

    def handful(self):
        return self.queues.turn([], Wish(host.broker, (), "token", ("app.task", "app.slow"), ("app.task",)))[1]

    def end(self, job, state, token="token", **fields):
        return not self.queues.turn([Ending(job.id, token, state, **fields)], None)[0]

    def drain(self, **options):
        return [json.loads(taken.payload)["args"][0] for taken in iter(lambda: self.take(**options), None)]

    def wait(self, time, steps=4):
        for _ in range(steps):
            self.clock.advance(time // steps + 1)
            assert job_store(self.store).tick(host.broker, budget=100, sleep=1_000).outgoing == []


@pytest.fixture
def hand(store, clock):
    configure(store=store)
    return Hand(store, clock)


def test_jobs_are_taken_by_priority_then_age_across_queues(hand):
    sent = [("b", 0), ("a|x", 0), ("b", -255), ("~", 255), ("a|x", 1), ("b", 0)]
    for number, (queue, priority) in enumerate(sent):
        hand.send(number, queue=queue, priority=priority)
    assert hand.drain(queues=["a"]) == []
    assert hand.drain() == [3, 4, 0, 1, 5, 2]


def test_apps_with_different_broker_names_keep_to_their_own_jobs(hand):
    for name in ("shop", "shop2", "sho"):
        configure(broker_name=name)
        hand.send(name)
    configure(broker_name="shop")
    assert hand.drain() == ["shop"]


def test_one_step_ends_a_job_and_starts_the_next(hand):
    first, second = hand.send(), hand.send()
    hand.take()
    taken = hand.take("next", ending=Ending(first.id, "token", "succeeded", value="7"))
    assert (first.result(0), taken.verdict.action, second.status()) == (7, "run", "running")


def values(jobs):
    return [json.loads(taken.payload)["args"][0] for taken in jobs]


def test_quick_jobs_are_taken_and_ended_a_handful_at_a_time_in_order(hand):
    jobs = [hand.send(number, queue="ab"[number % 2], priority=int(number == 5)) for number in range(HANDFUL + 2)]
    taken = hand.handful()
    assert values(taken) == [5, 0, 1, 2, 3, 4, *range(6, HANDFUL)]
    endings = [Ending(each.ticket.id, each.token, "succeeded", value="7") for each in taken]
    assert hand.queues.turn([*endings, Ending(jobs[-1].id, "token", "failed")], None) == ([jobs[-1].id], [])
    assert [job.status() for job in jobs] == ["succeeded"] * HANDFUL + ["queued"] * 2


@pytest.mark.parametrize("odd", ["slow", "unknown", "large", "deadline", "member"])
def test_a_job_that_is_not_quick_and_simple_is_taken_alone(hand, odd):
    hand.send(0), hand.send(1)
    task = {"slow": "app.slow", "unknown": "app.new"}.get(odd, "app.task")
    if odd == "member":  # so that cancelling its batch stops it up to the moment that it begins
        with Batch() as batch:
            batch.add(call(task, 2))
    else:
        defer(call(task, 2, "x" * SMALL * (odd == "large")), deadline="1h" if odd == "deadline" else None)
    hand.send(3), hand.send(4)
    assert [values(hand.handful()) for _ in range(3)] == [[0, 1], [2], [3, 4]]


def test_the_jobs_of_a_lost_handful_are_taken_alone_so_that_only_one_can_be_blamed_again(hand):
    jobs = [hand.send(number) for number in range(3)]
    assert len(hand.handful()) == 3
    assert all(hand.end(job, "lost") for job in jobs)
    assert [values(hand.handful()) for _ in range(3)] == [[0], [1], [2]]


def test_jobs_that_are_handed_back_before_they_began_keep_their_places(hand):
    for number in range(HANDFUL + 2):
        hand.send(number, priority=255)
    back = [unbegun(each.ticket.id, each.token) for each in hand.handful()[1:]]
    hand.queues.turn(back[::-1], None)
    assert hand.drain() == list(range(1, HANDFUL + 2))


def test_a_job_sent_to_an_empty_queue_rings_its_workers(hand):
    with closing(hand.store.listen(READY)) as listener:
        for _ in range(2):
            hand.send()
            assert listener.wait(10)
            hand.drain()
        hand.send().cancel()
        assert listener.wait(10)
        hand.send()
        assert listener.wait(10)


def test_a_job_in_hand_that_never_starts_is_offered_again(hand):
    job = hand.send("kept")
    assert (hand.take(known=()).verdict, job.status(), hand.take()) == (None, "queued", None)
    hand.wait(settings().lease)
    assert hand.drain() == ["kept"]


@pytest.mark.parametrize("known", [(), ("app.task",)], ids=["in hand", "running"])
def test_a_job_is_dead_when_five_workers_were_lost_over_it(hand, known):
    job = hand.send()
    for _ in range(5):
        assert hand.take(known=known)
        assert hand.end(job, "lost")
    assert (job.status(), hand.take()) == ("failed", None)


def test_only_the_latest_holder_can_end_a_job(hand):
    job = hand.send()
    hand.take("stale")
    hand.wait(settings().lease)
    assert not hand.end(job, "failed", "stale")
    assert hand.take("fresh").retried == 0
    assert not any(hand.end(job, state, "stale") for state in ("succeeded", "retrying", "returned", "lost"))
    assert [hand.end(job, "succeeded", "fresh") for _ in range(2)] == [True, False]


def test_a_retry_waits_out_its_delay_and_can_be_cancelled_meanwhile(hand):
    job = hand.send()
    hand.take()
    hand.end(job, "retrying", delay=4_000)
    hand.wait(3_000)
    assert hand.take() is None
    hand.wait(1_000)
    assert hand.take().retried == 1
    hand.end(job, "retrying", delay=4_000)
    assert JobHandle(job.id).cancel()
    hand.wait(4_000)
    assert hand.take() is None


def test_a_lease_that_nobody_renews_shows_as_abandoned(hand):
    hand.send()
    hand.take()
    assert not hand.queues.abandoned(host.broker)
    hand.wait(settings().lease // 2)
    assert (hand.queues.abandoned(host.broker), hand.queues.abandoned("local:other")) == (True, False)


def test_records_are_pruned_after_their_retention(hand):
    dead, done, cancelled = hand.send(), hand.send(), hand.send(queue="other")
    cancelled.cancel()
    for job, state in ((dead, "failed"), (done, "succeeded")):
        hand.take()
        hand.end(job, state)
    hand.wait(29 * DAY)
    assert [stored.job.id for stored in job_store(hand.store).scan()] == [dead.id]
    hand.wait(DAY)
    assert contents(hand.store) == []
