import asyncio
import threading
from contextlib import suppress

import django
import pytest
from django.db import transaction

from later_plugins.testing import have_run
from later_rq import ConfigurationError, JobHandle, JobNotFound, SerializationError, call, defer

from .jobs import double

django.setup()


def test_the_job_waits_for_the_outermost_commit_with_the_arguments_it_was_given(later):
    items = [1]
    with transaction.atomic():
        with transaction.atomic():
            job = defer(call(double, items), on_commit=True)
        early_id = job.id
        items.append(2)
        later.drain()
        assert double == have_run(0)
        with pytest.raises(JobNotFound, match="transaction is still open"):
            job.status()
    assert JobHandle(early_id) == job
    assert job.result() == [1, 1]


def test_a_rollback_sends_nothing_and_leaves_the_keys_holder_alone(later):
    first = defer(call(double, 1), delay="1m", key="k")
    with transaction.atomic(), suppress(ValueError), transaction.atomic():
        defer(call(double, 2), key="k", on_commit=True)
        raise ValueError
    assert first.result() == 2
    assert double == have_run(1)


def test_a_key_is_replaced_at_the_commit(later):
    first = defer(call(double, 1), delay="1m", key="k")
    with transaction.atomic():
        second = defer(call(double, 2), key="k", on_commit=True)
        assert first.status() == "scheduled"
    assert (first.status(), JobHandle.find(key="k")) == ("cancelled", second)


def test_with_keep_every_handle_ends_on_the_job_that_holds_the_key(later):
    def keep(n):
        return defer(call(double, n), key="k", on_conflict="keep", on_commit=True)

    with transaction.atomic():
        first, second = keep(1), keep(2)
    with transaction.atomic():
        assert keep(3) == first == second
    assert second.result() == 2
    assert double == have_run(1)


def test_a_job_cancelled_before_the_commit_is_never_sent(later):
    with transaction.atomic():
        assert defer(call(double, 1), on_commit=True).cancel()
        sent = defer(call(double, 2), delay="1m", on_commit=True)
    assert (sent.cancel(), sent.status()) == (True, "cancelled")
    later.advance("1m")
    assert double == have_run(0)


def test_outside_a_transaction_it_is_sent_at_once_even_from_a_coroutine(later):
    async def view():
        return defer(call(double, 1), on_commit=True)

    assert (defer(call(double, 1), on_commit=True).status(), asyncio.run(view()).status()) == ("queued", "queued")


def test_it_waits_for_the_database_that_it_names(later):
    with transaction.atomic("other"):
        job = defer(call(double, 1), on_commit="other", key="k")
        later.drain()
        assert (JobHandle.find(key="k"), double) == (job, have_run(0))
    assert JobHandle.find(key="k").result() == 2


def test_mistakes_are_raised_in_time_to_roll_back(later):
    with transaction.atomic():
        with pytest.raises(SerializationError):
            defer(call(double, threading.Lock()), on_commit=True)
        with pytest.raises(ConfigurationError, match="did you mean 'other'"):
            defer(call(double, 1), on_commit="othr")
    transaction.set_autocommit(False)
    try:
        with pytest.raises(ConfigurationError, match="autocommit is off"):
            defer(call(double, 1), on_commit=True)
    finally:
        transaction.set_autocommit(True)
