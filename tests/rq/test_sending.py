"""Calls, eager queues and the choice of connection, none of which needs a worker."""

import functools

import pytest
import redis

import later_rq
from later_plugins.storage.current import current_store
from later_rq import BatchResults, ConfigurationError, SerializationError, call, defer, waiting_room
from later_rq.host import current_host, process
from later_rq.templates import NEEDS_OUR_WORKER

seen = []


@waiting_room(times=1, period="1h")
def invert(number):
    return 1 / number


def report(bid):
    seen.append(bid)


@pytest.fixture(autouse=True)
def unconfigured(monkeypatch):
    monkeypatch.setattr(process, "configured", {})


def test_an_eager_queue_records_results_with_no_gate(redis_url):
    queue = later_rq.Queue(connection=redis.Redis.from_url(redis_url), is_async=False)
    with queue.batch(on_complete=call(report)) as batch:
        batch.extend((number, call(invert, number)) for number in (0, 2, 4))
    assert BatchResults(batch.id).results() == {"2": 0.5, "4": 0.25}
    assert (BatchResults(batch.id).errors()["0"].type, seen[-1]) == ("ZeroDivisionError", batch.id)
    assert [queue.enqueue(invert, 1).return_value() for _ in range(2)] == [1, 1]


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda: None, "a lambda"),
        ((lambda: lambda: None)(), "a lambda"),
        (functools.partial(report, 1), "not a function"),
        (ConfigurationError("x").with_traceback, "could import|bound to an object"),
    ],
)
def test_what_no_worker_could_import_is_refused_at_once(function, cause):
    with pytest.raises(ConfigurationError, match=cause):
        call(function)


@pytest.mark.filterwarnings("ignore::later_plugins.NoWorkerWarning")
def test_options_reach_rq_and_mistakes_are_named(redis_url):
    def closure(): ...

    later_rq.configure(connection=redis_url, queue="mail")
    handle = defer(call(report, 1).set(retries=3, timeout="2m", description="mine", meta={"a": 1}))
    job = current_host().queue().fetch_job(handle.id)
    assert (job.origin, job.retries_left, job.timeout, job.description, job.meta) == ("mail", 3, 120, "mine", {"a": 1})
    with pytest.raises(ConfigurationError, match="inside another function"):
        call(closure)
    with pytest.raises(ConfigurationError, match="did you mean 'result_ttl'"):
        defer(call(report, 1).set(result_tll=5))
    with pytest.raises(SerializationError, match="cannot be serialized"):
        defer(call(report, closure))


def test_a_queue_refuses_arguments_beside_a_call(redis_url):
    queue = later_rq.Queue(connection=redis.Redis.from_url(redis_url))
    with pytest.raises(ConfigurationError, match="arguments go in its call"):
        queue.every("10m", call(report), 7)
    with pytest.raises(ConfigurationError, match="arguments go in its call"):
        queue.defer(call(report), kwargs={"bid": 7})


def test_the_connection_comes_from_the_environment_when_none_is_given(monkeypatch):
    monkeypatch.setenv("REDIS_URL", "redis://localhost:1/1")
    monkeypatch.setenv("RQ_REDIS_URL", "redis://localhost:1/2")
    assert "localhost:1/2" in current_store(current_host()).location


@pytest.mark.filterwarnings("ignore::later_plugins.NoWorkerWarning")
def test_a_stock_worker_could_not_find_the_function_of_a_job_that_still_reads_true(redis_url):
    later_rq.configure(connection=redis_url)
    job = current_host().queue().fetch_job(defer(call(report, 1)).id)
    assert (job.func_name, job.args, job.description) == (f"{__name__}.report", (1,), f"{__name__}.report(1)")
    assert job.instance == NEEDS_OUR_WORKER
    with pytest.raises(AttributeError):
        job.func(*job.args)
