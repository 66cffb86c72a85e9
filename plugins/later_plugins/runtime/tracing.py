"""The spans of an attempt: the time that its job waited, and its body. OpenTelemetry is imported only if in use."""

from __future__ import annotations

import json
import time
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from itertools import pairwise
from typing import Any
from urllib.parse import unquote

from ..core.errors import StoreUnavailable
from ..core.messages import unmarked
from ..core.tracing import tracer_provider
from ..jobs.record import Job, Stored
from ..jobs.store import job_store
from ..rooms.definition import room_id
from ..rooms.retry_after import RetryAfter
from .arrival import Start
from .runtime import WorkerRuntime

_UNTRACED = nullcontext()


def trace_attempt(
    runtime: WorkerRuntime, start: Start, carrier: object, no_error: type[Exception] = RetryAfter
) -> AbstractContextManager[None]:
    """Record the job's wait in its sender's trace, and give the span to put around its body.

    This asks the store, so it comes before the last look at the job's limits. ``no_error`` is how the host
    leaves a body that has not failed.
    """
    if tracer_provider() is None or start.verdict.action != "run":
        return _UNTRACED
    from opentelemetry import propagate, trace

    given = carrier.items() if isinstance(carrier, Mapping) else ()
    context = propagate.extract({name: value for name, value in given if isinstance(value, str)})
    tracer, current = trace.get_tracer("later_plugins"), trace.get_current_span()
    instrumented = getattr(current, "kind", None) is trace.SpanKind.CONSUMER  # the host has a span for the body
    sender = trace.get_current_span(context).get_span_context()
    if instrumented and not sender.is_valid:
        context = trace.set_span_in_context(current, context)
    if (sender.is_valid and not sender.trace_flags.sampled) or (record := _record(runtime, start)) is None:
        return _UNTRACED if instrumented else _attached(context)

    job, now = record.job, time.time_ns()
    for since, until, why in _waits(record, start):
        attributes = _attributes(job, "wait") | why
        span = tracer.start_span(f"wait {job.queue}", context, attributes=attributes, start_time=now - since * 10**6)
        span.end(now - until * 10**6)
        if not trace.get_current_span(context).get_span_context().is_valid:  # it was sent outside any trace
            context = trace.set_span_in_context(span, context)
    return _UNTRACED if instrumented else _processing(context, job, no_error)


def flush_spans() -> None:
    """For a process that leaves by ``os._exit``."""
    if flush := getattr(tracer_provider(), "force_flush", None):
        flush()


def _record(runtime: WorkerRuntime, start: Start) -> Stored | None:
    try:
        found = runtime.link.ask(lambda: job_store(runtime.store).read(start.ticket.id))
    except StoreUnavailable:
        return None
    return found if found and found.job.token == start.token else None


def _waits(record: Stored, start: Start) -> Iterator[tuple[int, int, dict[str, str]]]:
    """How many milliseconds before this start each wait began and ended, and why it was.

    Of the lines for waiting and queued only the last counts: a start that was taken back has told of the others.
    """
    lines = [json.loads(line) for line in record.history.splitlines()]
    first = max(len(lines) - 2, 0)
    while first and lines[first - 1][1] == "scheduled":
        first -= 1
    for (since, state, _, detail), (until, *_) in pairwise(lines[first:]):
        if until <= since:
            continue
        why = {"later.wait.cause": "no_worker"}
        if state == "scheduled":
            why["later.wait.cause"] = "retry_after" if detail == "told to wait" else "scheduled"
        elif needs := start.verdict.needs:
            need = next((need for need in needs if need.get("held")), needs[0])
            why["later.wait.cause"] = need.get("held", "no_worker")
            why["later.room"] = unquote(room_id(need["limit"]))
        yield lines[-1][0] - since, lines[-1][0] - until, why


def _attributes(job: Job, operation: str) -> dict[str, Any]:
    return {
        "messaging.system": "later" if job.is_local else job.broker.partition(":")[0],
        "messaging.operation.name": operation,
        "messaging.destination.name": job.queue,
        "messaging.message.id": unmarked(job.id),
        "later.task": job.task,
        "later.attempt": job.attempt,
    }


@contextmanager
def _attached(context: Any) -> Iterator[None]:
    from opentelemetry.context import attach, detach

    token = attach(context)
    try:
        yield
    finally:
        detach(token)


@contextmanager
def _processing(context: Any, job: Job, no_error: type[Exception]) -> Iterator[None]:
    from opentelemetry import trace

    attributes = _attributes(job, "process") | {"messaging.operation.type": "process"}
    tracer, name = trace.get_tracer("later_plugins"), f"process {job.queue}"
    span = tracer.start_span(name, context, trace.SpanKind.CONSUMER, attributes)
    try:
        with _attached(trace.set_span_in_context(span, context)):
            yield
    except Exception as error:
        if not isinstance(error, no_error):
            span.record_exception(error)
            span.set_attribute("error.type", type(error).__qualname__)
            span.set_status(trace.StatusCode.ERROR)
        raise
    finally:
        span.end()
