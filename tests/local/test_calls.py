"""Plain calls under the ``later`` fixture."""

import asyncio
import itertools
import sys
from datetime import date, timedelta

import pytest

from later_plugins import (
    Batch,
    BatchResults,
    ConfigurationError,
    JobFailed,
    JobNotFound,
    RetryAfter,
    SerializationError,
    call,
    defer,
    waiting_room,
)
from later_plugins.testing import have_run, have_waiting

seen = []


@pytest.fixture(autouse=True)
def _forget():
    seen.clear()


def echo(value=None, *more, **named):
    seen.append(value)
    return value


def fail(times=10**6):
    seen.append(None)
    if len(seen) <= times:
        raise ValueError("not yet")
    return "at last"


def leave():
    sys.exit(3)


def numbers():
    yield 1


async def loop_id():
    await asyncio.sleep(0)
    return id(asyncio.get_running_loop())


@waiting_room(times=2, period=30)
def limited(value):
    seen.append(value)


@waiting_room(times=100, period=1)
def throttled():
    seen.append(None)
    if len(seen) == 1:
        raise RetryAfter("1m")


class Shop:
    @classmethod
    def name(cls):
        return cls.__name__

    @staticmethod
    def double(number):
        return number * 2


class Branch(Shop):
    pass


def test_functions_methods_and_names_are_jobs(later):
    calls = [call(echo, [1]), call(Branch.name), call(Shop.double, number=4), call(f" {__name__}.echo ", "named")]
    assert [defer(each).result() for each in calls] == [[1], "Branch", 8, "named"]


def test_async_jobs_share_one_loop_even_under_an_async_test(later):
    async def test():
        return defer(call(loop_id)).result()

    assert defer(call(loop_id)).result() == asyncio.run(test())


@pytest.mark.parametrize(
    ("args", "kwargs", "message"),
    [
        ([date.min], {}, "echo cannot be sent: its argument value is of type date"),
        ([{"rows": [1, b""]}], {}, r"argument value\['rows'\]\[1\] is of type bytes"),
        ([1, {2}], {}, "argument #2 is of type set"),
        ([], {"ratio": float("nan")}, "argument ratio is nan"),
        ([{7: 1}], {}, "argument value has the key 7"),
    ],
)
def test_an_argument_that_is_not_json_is_refused_by_name(later, args, kwargs, message):
    with pytest.raises(SerializationError, match=message):
        defer(call(echo, *args, **kwargs))


def test_what_could_never_run_is_refused(later):
    with pytest.raises(ConfigurationError, match="lambda"):
        call(lambda: None)
    with pytest.raises(ConfigurationError, match="generator"):
        call(numbers)
    with pytest.raises(ConfigurationError, match="did you mean 'retries'"):
        defer(call(echo).set(retry=3))


def test_retries_back_off_exponentially_with_jitter_and_show_in_the_history(later):
    job = defer(call(fail).set(retries=8, backoff="10s", max_backoff="5m"))
    later.advance("1h")
    history = job.history()
    starts = [entry.time for entry in history if entry.state == "running"]
    waits = [(second - first) / timedelta(seconds=1) for first, second in itertools.pairwise(starts)]
    spans = [10, 20, 40, 80, 160, 300, 300, 300]
    assert all(span / 2 <= wait <= span for wait, span in zip(waits, spans, strict=True))
    assert len(set(waits[-3:])) > 1
    details = [entry.detail for entry in history if entry.state == "scheduled"]
    assert [text.startswith("retry in ") and text.endswith("ValueError: not yet") for text in details] == [True] * 8


def test_a_dead_job_is_kept_for_thirty_days_and_reruns_with_all_its_retries(later):
    dead, done = defer(call(fail, 3).set(retries=1)), defer(call(Shop.name))
    with pytest.raises(JobFailed) as caught:
        dead.result()
    _, first_frame, line, *_ = caught.value.failure.traceback.splitlines()
    assert (first_frame.endswith("in fail"), line.strip()) == (True, 'raise ValueError("not yet")')
    later.advance("29d")
    with pytest.raises(JobNotFound):
        done.status()
    before = dead.history()
    assert dead.retry()
    assert dead.result() == "at last"
    assert dead.history()[: len(before)] == before


def test_a_job_that_exits_only_fails(later):
    with pytest.raises(JobFailed, match="SystemExit: 3"):
        defer(call(leave)).result()


def test_no_retry_starts_after_the_deadline(later):
    job = defer(call(fail).set(retries=5, backoff="1m"), deadline="10s")
    later.advance("1h")
    assert (job.status(), len(seen)) == ("expired", 1)


def test_a_key_makes_sending_idempotent(later):
    first = defer(call(echo, 1), key="once", on_conflict="keep")
    later.drain()
    assert defer(call(echo, 2), key="once", on_conflict="keep") == first
    later.drain()
    assert seen == [1]


@pytest.mark.parametrize("target", [limited, f"{__name__}.limited"])
def test_a_waiting_room_holds_whether_or_not_the_sender_knew_of_it(later, target):
    for number in range(5):
        defer(call(target, number))
    later.drain()
    assert limited == have_waiting(3)
    later.advance("1m")
    assert seen == [0, 1, 2, 3, 4]


def test_retry_after_spends_no_retry(later):
    job = defer(call(throttled))
    later.advance("59s")
    assert throttled == have_run(1)
    later.advance("1s")
    assert job.status() == "succeeded"


def test_a_batch_calls_back(later):
    with Batch(on_success=call(echo)) as batch:
        batch.extend((number, call(Shop.double, number)) for number in range(3))
    later.drain()
    assert (seen, sorted(BatchResults(batch.id).results().values())) == ([batch.id], [0, 2, 4])
