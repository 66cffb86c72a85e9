"""Finding, cancelling, rescheduling and batches inside a transaction, from synchronous and async code."""

import asyncio
import pickle
from contextlib import contextmanager
from datetime import timedelta

import django
import pytest
from asgiref.local import Local
from asgiref.sync import ThreadSensitiveContext, async_to_sync, sync_to_async
from django.db import transaction
from django.test import TestCase
from django.utils import translation

from later_plugins.storage.senders import off_loop
from later_plugins.testing import have_run
from later_rq import Batch, BatchNotFound, BatchResults, ConfigurationError, JobHandle, call, defer, defer_async

from .jobs import double, triple

django.setup()


@contextmanager
def rolled_back():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def remind(n=1, **options):
    return defer(call(double, n), **{"delay": "1h", "key": "k"} | options)


def test_find_sees_the_pending_job_through_savepoints_and_rollbacks(later):
    stored = remind()
    with rolled_back():
        outer = remind(on_commit=True)
        with rolled_back():
            assert remind(on_commit=True) == JobHandle.find("k") != outer
        assert JobHandle.find("k") == outer == pickle.loads(pickle.dumps(outer))
        assert outer.due == later.now + timedelta(hours=1)
    assert JobHandle.find("k") == stored


@pytest.mark.parametrize("on_commit", [False, True])
def test_cancelling_by_key_leaves_neither_the_pending_job_nor_the_one_that_it_replaces(later, on_commit):
    remind()
    with transaction.atomic():
        job = remind(delay=0, on_commit=True)
        assert JobHandle.find("k").cancel(on_commit=on_commit)
    later.advance("2h")
    assert ([entry.state for entry in job.history()], double) == (["cancelled"], have_run(0))


@pytest.mark.parametrize("is_pending", [False, True])
def test_changes_that_are_rolled_back_never_happen(later, is_pending):
    with transaction.atomic():
        job = remind(on_commit=is_pending)
        with rolled_back():
            assert job.reschedule(delay="5h", on_commit=True)
            assert JobHandle(job.id).cancel(on_commit=True)
    later.advance("1h")
    assert double == have_run(1)


def test_changes_to_a_stored_job_wait_for_the_commit(later):
    moved, cancelled, ended = remind(key=1), remind(key=2), remind(key=3, delay=0)
    later.drain()
    with transaction.atomic():
        assert moved.reschedule(delay="5h", on_commit=True)
        assert cancelled.cancel(on_commit=True)
        assert (ended.cancel(on_commit=True), ended.reschedule(delay=1, on_commit=True)) == (False, False)
        assert (moved.due, cancelled.status()) == (later.now + timedelta(hours=1), "scheduled")
    assert (moved.due, cancelled.status()) == (later.now + timedelta(hours=5), "cancelled")


def test_a_pending_job_is_rescheduled_before_it_can_start(later):
    with transaction.atomic():
        job = remind(delay=0, deadline=later.now + timedelta(hours=4), on_commit=True)
        with pytest.raises(ConfigurationError, match="could never run"):
            job.reschedule(delay="5h", on_commit=True)
        job.reschedule(delay="2h", on_commit=True)
        job.reschedule(delay="3h", on_commit=True)
    assert ([entry.state for entry in job.history()], job.due) == (["scheduled"], later.now + timedelta(hours=3))


def test_keep_unfinished_knows_of_a_cancel_earlier_in_the_transaction(later):
    old = remind()
    with transaction.atomic():
        assert remind(2, on_conflict="keep_unfinished", on_commit=True) == old
        old.cancel(on_commit=True)
        new = remind(3, on_conflict="keep_unfinished", on_commit=True)
        assert old != new == JobHandle.find("k")
    assert (old.status(), new.result()) == ("cancelled", 6)


def test_hooks_that_a_test_case_has_run_are_no_longer_pending(later):
    with rolled_back():
        with TestCase.captureOnCommitCallbacks(execute=True):
            job = remind(on_commit=True)
        assert JobHandle.find("k").cancel()
        assert job.status() == "cancelled"


def test_a_batch_waits_for_the_commit_without_what_was_rolled_back(later):
    with transaction.atomic():
        with Batch(on_success=call(triple), on_commit=True) as batch:
            first = batch.add(call(double, 1), key="a")
            with rolled_back():
                batch.add(call(double, 2), key="b")
            assert batch.add(call(double, 9), key="a") == first
            second = batch.add(call(double, 3), key="b")
            batch.extend((n, call(double, n)) for n in range(2))
        later.drain()
        with pytest.raises(BatchNotFound):
            BatchResults(batch.id).status()
    later.drain()
    assert BatchResults(batch.id).results() == {"a": 2, "b": 6, "0": 0, "1": 2}
    assert (JobHandle(second).result(), triple) == (6, have_run(1))


def test_a_batch_that_is_rolled_back_never_exists(later):
    with rolled_back(), Batch(on_complete=call(triple), on_commit=True) as batch:
        batch.add(call(double, 1))
    later.drain()
    assert (double, triple) == (have_run(0), have_run(0))
    with pytest.raises(BatchNotFound):
        BatchResults(batch.id).status()


def test_transactions_inside_a_batch_each_decide_for_their_members(later):
    with Batch(on_commit=True) as batch:
        for n, block in enumerate([rolled_back, transaction.atomic]):
            with block():
                batch.add(call(double, n), key=n)
    assert (BatchResults(batch.id).wait().total, BatchResults(batch.id).results()) == (1, {"1": 2})


def test_a_batch_that_is_cancelled_before_the_commit_starts_nothing(later):
    with transaction.atomic():
        with Batch(on_commit=True) as batch:
            member = batch.add(call(double, 1))
        batch.cancel()
    assert BatchResults(batch.id).wait().cancelled == 1
    assert [entry.state for entry in JobHandle(member).history()] == ["cancelled"]


async def send_everything():
    job = await defer_async(call(double, 1), key="k", on_commit=True)
    assert await JobHandle.find_async("k") == job
    async with Batch(on_commit=True) as batch:
        await batch.extend_async([call(double, 2)])


def under_async_to_sync(block):
    with block():
        async_to_sync(send_everything)()


def under_asyncio_run(block):
    with block():
        asyncio.run(send_everything())


def on_the_thread_of_the_orm(block):
    async def view():
        await sync_to_async((opened := block()).__enter__)()
        await send_everything()
        await sync_to_async(opened.__exit__)(None, None, None)

    asyncio.run(view())


def in_a_loop_on_the_thread_of_the_orm(block):
    async def server():
        async with ThreadSensitiveContext():
            await sync_to_async(under_asyncio_run)(block)

    asyncio.run(server())


@pytest.mark.parametrize(
    "send", [under_async_to_sync, under_asyncio_run, on_the_thread_of_the_orm, in_a_loop_on_the_thread_of_the_orm]
)
def test_async_senders_follow_the_transaction(later, send):
    for block, runs in ((rolled_back, 0), (transaction.atomic, 2)):
        send(block)
        later.drain()
        assert double == have_run(runs)


def test_sending_hooks_see_the_locals_of_the_request():
    request = Local()

    async def view():
        request.tenant = "north"
        with translation.override("fr"):
            return await off_loop(lambda: (request.tenant, translation.get_language()))

    assert asyncio.run(view()) == ("north", "fr")
