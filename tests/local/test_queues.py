"""The worker's step, on every kind of store."""

import json
from contextlib import closing
from uuid import uuid4

import pytest

from later_plugins import JobHandle, call, configure, defer
from later_plugins.core.durations import DAY
from later_plugins.core.settings import settings
from later_plugins.jobs.attempts import Completion
from later_plugins.jobs.store import job_store
from later_plugins.jobs.takings import TakeRequest, ready_topic
from later_plugins.worker.host import host
from tests.support.leaks import contents

pytestmark = pytest.mark.filterwarnings("ignore::later_plugins.NoWorkerWarning")


class Hand:
    """A worker that the test drives."""

    def __init__(self, store, clock):
        self.store, self.clock, self.queues = store, clock, job_store(store)

    def send(self, value=None, **options):
        return defer(call("app.task", value).set(**options))

    def take(self, token="token", *, queues=(), done=()):
        routes = [f"{host.broker}|{queue}" for queue in queues]
        taken = self.queues.take(TakeRequest(host.broker, token, 1, routes), done).taken
        assert len(taken) <= 1
        return taken[0].job if taken else None

    def end(self, job, state, token="token", **fields):
        return self.queues.finish(Completion(job.id, f"{token}-1", state, **fields)).result

    def drain(self, **options):
        return [json.loads(job.payload)["args"][0] for job in iter(lambda: self.take(uuid4().hex, **options), None)]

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
    taken = hand.take("next", done=[Completion(first.id, "token-1", "succeeded", value="7")])
    assert (first.result(0), taken.ticket.id, second.status()) == (7, second.id, "running")


def test_a_job_sent_to_an_empty_queue_notifies_its_workers(hand):
    with closing(hand.store.listen(ready_topic(host.broker))) as listener:
        for _ in range(2):
            hand.send()
            assert listener.wait(10)
            hand.drain()
        hand.send().cancel()
        assert listener.wait(10)
        hand.send()
        assert listener.wait(10)


def test_a_job_is_dead_when_five_workers_were_lost_over_it(hand):
    job = hand.send()
    for _ in range(5):
        assert hand.take()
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
    hand.end(job, "retrying", next={"delay": 4_000})
    hand.wait(3_000)
    assert hand.take() is None
    hand.wait(1_000)
    assert hand.take().retried == 1
    hand.end(job, "retrying", next={"delay": 4_000})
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
