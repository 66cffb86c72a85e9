"""Members that are added in quick succession reach the broker together."""

import json
import os
import threading
from unittest import mock

import celery
import pytest
import redis

from later_celery import call, using
from later_plugins import Batch, BatchResults
from later_plugins.batches import pacing
from tests.support.waiting import wait_until


def nothing():
    pass


@pytest.fixture
def member(redis_url):
    with celery.Celery(broker=redis_url, set_as_current=False) as app, using(app):
        yield call(app.task(nothing, shared=False))


@pytest.fixture
def queued(redis_url):
    with redis.Redis.from_url(redis_url) as client:
        yield lambda: client.lrange("celery", 0, -1)[::-1]


@pytest.fixture
def no_timer(monkeypatch):
    monkeypatch.setattr(pacing, "_INTERVAL", 3_600)
    with mock.patch.object(threading.Timer, "start") as start:
        yield start


def test_the_first_goes_at_once_and_the_rest_are_stored_and_go_in_order(member, queued, no_timer):
    with Batch() as batch:
        ids = [batch.add(member) for _ in range(4)]
        assert (len(queued()), BatchResults(batch.id).status().total) == (1, 4)
        batch.extend([member] * 2)
        assert len(queued()) == 6
        last = batch.add(member)
    sent = [json.loads(message)["headers"]["id"] for message in queued()]
    assert (sent[:4], sent[6:]) == (ids, [last])


def test_none_waits_for_the_next_or_for_the_end_of_the_block(member, queued, monkeypatch):
    monkeypatch.setattr(pacing, "_INTERVAL", 0.2)
    with Batch() as batch:
        for total in (3, 6):
            for _ in range(3):
                batch.add(member)
            wait_until(lambda total=total: len(queued()) == total)


def test_a_block_that_raises_leaves_none_behind(member, queued, no_timer):
    with pytest.raises(KeyError), Batch() as batch:  # noqa: PT012
        batch.add(member)
        batch.add(member)
        raise KeyError
    assert len(queued()) == 2


def test_a_process_that_can_start_no_thread_publishes_each(member, queued, no_timer):
    no_timer.side_effect = RuntimeError("can't start new thread")
    with Batch() as batch:
        for _ in range(3):
            batch.add(member)
        assert len(queued()) == 3


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_publishes_its_own_at_once_and_not_its_parents(member, queued, no_timer):
    with Batch() as batch:
        batch.add(member)
        batch.add(member)
        if (child := os.fork()) == 0:
            try:
                batch.add(member)
            finally:
                os._exit(0)
        os.waitpid(child, 0)
        assert len(queued()) == 2
    assert len(queued()) == 3
