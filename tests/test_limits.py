"""Every public entry, given far too much, answers with one of our errors in a message that can be read."""

import functools
import itertools

import pytest
from celery import Celery
from hypothesis import given
from hypothesis import strategies as st

import later_celery
import later_plugins as lp
import later_rq
from later_plugins.rooms.retry_after import Wait

app = Celery("limits", broker="memory://", set_as_current=False)


def echo(value=None):
    return value


def record(kind):
    lp.journal("entry", lambda: TOO_MUCH[kind])


def give(kind):
    return TOO_MUCH[kind]


def nested(depth, wrap=lambda inner: [inner]):
    return functools.reduce(lambda inner, _: wrap(inner), range(depth), 0)


TOO_MUCH = {
    "long": "x" * 70_000_000,
    "deep": nested(100_000),
    "deep mapping": nested(100_000, lambda inner: {"not": inner}),
    "repeated": ["x" * 1_000_000] * 100_000,
    "doubling": nested(60, lambda inner: [inner, inner]),
    "deep by sharing": list(itertools.accumulate(range(5_000), lambda inner, _: [inner])),
    "number": 1 << 100_000,
}
CALLS = {
    "celery": functools.partial(later_celery.call, app.task(echo)),
    "rq": functools.partial(later_rq.call, echo),
    "plain": functools.partial(lp.call, echo),
}
JOB = lp.call(echo)


def in_batch(call, key=None):
    with lp.Batch() as batch:
        batch.add(call, key)


def run(call=JOB, name="step", inputs=None, **options):
    workflow = lp.Workflow("flow")
    workflow.step(name, call, **options)
    return workflow.start(inputs)


def room():
    return lp.WaitingRoom("room", times=1, period=1, key="value")


def stream():
    return lp.Stream("stream")


def options(name, entry, *names):
    return {f"{name}({option}=)": lambda value, option=option: entry(**{option: value}) for option in names}


SENDERS = {
    "defer": lp.defer,
    "Batch.add": in_batch,
    "Workflow.step": run,
    "Schedule.create": lambda call: lp.Schedule.create("name", "1h", call),
}
ENTRIES = {
    "call by name": lp.call,
    "Celery call by name": later_celery.call,
    "RQ call by name": later_rq.call,
    **options("set", JOB.set, "queue", "retries", "timeout", "priority", "tags"),
    "a host's own option": lambda value: lp.defer(CALLS["celery"]().set(headers={"header": value})),
    **options("defer", functools.partial(lp.defer, JOB), "delay", "at", "timezone", "deadline", "key", "on_conflict"),
    **options("configure", lp.configure, "namespace", "timezone", "lease", "retention", "broker_name"),
    "JobHandle": lambda value: lp.JobHandle(value).status(),
    "JobHandle.find": lp.JobHandle.find,
    **options("Batch", lp.Batch, "id", "keep", "on_success", "max_failures"),
    "a member's key": lambda value: in_batch(JOB, value),
    "BatchResults": lambda value: lp.BatchResults(value).results(),
    **options(
        "WaitingRoom",
        functools.partial(lp.WaitingRoom, name="room", times=1, period=1),
        *("name", "times", "period", "burst", "concurrency", "window", "breaker"),
    ),
    **options("enter", lambda **given: room().enter(**{"key": "key"} | given).__enter__(), "key", "cost", "timeout"),
    **options("pause", lambda **given: room().pause(**given), "key", "duration"),
    "Rule": lp.Rule,
    **options("Rule", functools.partial(lp.Rule, "1h"), "timezone", "anchor"),
    **options("Rule.next", lp.Rule("1h").next, "n", "after"),
    "Schedule": lp.Schedule,
    **options("every", functools.partial(lp.every, "1h", JOB), "name", "timezone", "missed", "overlap"),
    "Stream": lp.Stream,
    **options("Stream", functools.partial(lp.Stream, "s"), "schema", "schemas", "retention", "max_events", "producer"),
    **options(
        "publish",
        lambda **given: stream().publish(**{"type": "type"} | given),
        *("type", "data", "metadata", "correlation_id", "causation_id", "delay"),
    ),
    "publish_many": lambda value: stream().publish_many([("type", value)]),
    **options("emit", functools.partial(lp.emit, type="type"), "type", "data", "metadata"),
    **options(
        "consumer",
        lambda **given: stream().consumer(**{"group": "group"} | given),
        *("group", "types", "lease", "max_deliveries"),
    ),
    "replay": lambda value: list(stream().replay(value)),
    "Workflow": lp.Workflow,
    **options("step", run, "name", "after", "wait_for", "delay", "deadline", "inputs"),
    "WorkflowRun": lambda value: lp.WorkflowRun(value).status(),
    "journal's name": lambda value: lp.journal(value, int),
}


def fault(entry, value):
    """What is wrong with the way that ``entry`` meets ``value``, if anything."""
    try:
        entry(value)
    except lp.LaterError as error:
        return f"a message of {len(str(error)):,} characters" if len(str(error)) > 2_000 else None
    except Exception as error:
        return type(error).__name__
    return "accepted"


@pytest.mark.parametrize("entry", ENTRIES)
def test_an_entry_refuses_too_much(later, entry):
    faults = {kind: fault(ENTRIES[entry], value) for kind, value in TOO_MUCH.items()}
    assert {kind: found for kind, found in faults.items() if found} == {}


@pytest.mark.parametrize(("host", "sender"), list(itertools.product(CALLS, SENDERS)))
def test_a_calls_arguments_have_the_same_limits_on_every_host(later, host, sender):
    def send(value):
        SENDERS[sender](CALLS[host](value))

    faults = {kind: fault(send, value) for kind, value in (TOO_MUCH | {"a level over": nested(99)}).items()}
    assert {kind: found for kind, found in faults.items() if found} == {}


def test_endless_tags_are_refused():
    assert len(JOB.set(tags=range(100)).tags) == 100
    with pytest.raises(lp.ConfigurationError, match="at most 100 tags"):
        JOB.set(tags=itertools.count())


@pytest.mark.parametrize("host", CALLS)
def test_an_argument_at_the_limit_of_depth_arrives(later, host):
    assert lp.defer(CALLS[host](nested(98))).result() == nested(98)


@pytest.mark.parametrize(("function", "kind"), list(itertools.product([record, give], TOO_MUCH)))
def test_too_much_in_a_journal_or_a_result_fails_the_job(later, function, kind):
    with lp.Batch() as batch:
        batch.add(lp.call(function, kind), "key")
    later.drain()
    assert lp.BatchResults(batch.id).errors()["key"].type.endswith("SerializationError")


HEADER_PIECES = [
    "Wed",
    ", ",
    "21 ",
    "Oct ",
    "2015 ",
    "99999 ",
    "07:28:00",
    " GMT",
    " +9999",
    "-",
    "1",
    "0" * 12,
    ".",
    "٣",
]


@given(
    st.lists(st.sampled_from(HEADER_PIECES)).map("".join)
    | st.from_regex(r"Wed, \d\d Oct \d{1,5} \d\d:\d\d:\d\d (GMT|[+-]\d{4})", fullmatch=True)
    | st.one_of(st.text(), st.binary(), st.integers(), st.floats(), st.decimals(), st.timedeltas(), st.dates())
    | st.datetimes(timezones=st.none() | st.timezones())
)
def test_any_retry_after_gives_a_wait(value):
    wait = Wait(value).counted_from(1_800_000_000_000)
    assert isinstance(wait, int)
    assert wait >= 0


@pytest.mark.parametrize("kind", TOO_MUCH)
def test_too_much_from_a_provider_fails_no_job_and_waits_a_minute(kind):
    assert lp.RetryAfter(TOO_MUCH[kind]).wait.counted_from(1_800_000_000_000) == 60_000
