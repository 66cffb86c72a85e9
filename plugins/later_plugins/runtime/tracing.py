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
    from opentelemetry import trace

    context, current = _senders(carrier), trace.get_current_span()
    instrumented = getattr(current, "kind", None) is trace.SpanKind.CONSUMER  # the host has a span for the body
    if instrumented and not trace.get_current_span(context).get_span_context().is_valid:
        context = trace.set_span_in_context(current, context)
    if (record := _record(runtime, start, context)) is None:
        return _UNTRACED if instrumented else _attached(context)
    context = _trace_waits(record, start, context, time.time_ns())
    return _UNTRACED if instrumented else _processing(context, record.job, no_error)


class CallTrace:
    """A coalesced call runs in its leader's trace. Each follower's gets its waits, and a span that links there."""

    def __init__(self, runtime: WorkerRuntime, leader: Start) -> None:
        self._runtime, self._leader = runtime, leader
        self._call: Any = None
        self._began = self._ended = 0

    @contextmanager
    def call(self, count: int) -> Iterator[None]:
        if tracer_provider():
            from opentelemetry import trace

            self._call = trace.get_current_span()
            self._call.set_attribute("messaging.batch.message_count", count)
        self._began = time.time_ns()
        try:
            yield
        finally:
            self._ended = time.time_ns()

    def follower(self, start: Start, carrier: object, error: BaseException | None) -> None:
        """After the body, so that reading its record does not come between the charge and the call."""
        if self._call is None or (record := _record(self._runtime, start, context := _senders(carrier))) is None:
            return
        from opentelemetry import trace

        context = _trace_waits(record, self._leader, context, self._began)  # it waited in the leader's lane
        links = [trace.Link(call)] if (call := self._call.get_span_context()).is_valid else []
        span = trace.get_tracer("later_plugins").start_span(
            f"coalesce {record.job.queue}",
            context,
            attributes=_attributes(record.job, "coalesce"),
            links=links,
            start_time=self._began,
        )
        if error:
            _note_error(span, error)
        span.end(self._ended)


def flush_spans() -> None:
    """For a process that leaves by ``os._exit``."""
    if flush := getattr(tracer_provider(), "force_flush", None):
        flush()


def _senders(carrier: object) -> Any:
    from opentelemetry import propagate

    given = carrier.items() if isinstance(carrier, Mapping) else ()
    return propagate.extract({name: value for name, value in given if isinstance(value, str)})


def _trace_waits(record: Stored, start: Start, context: Any, started: int) -> Any:
    """Gives the context in which the job's trace goes on."""
    from opentelemetry import trace

    tracer, job = trace.get_tracer("later_plugins"), record.job
    for since, until, why in _waits(record, start):
        attributes, began = _attributes(job, "wait") | why, started - since * 10**6
        span = tracer.start_span(f"wait {job.queue}", context, attributes=attributes, start_time=began)
        span.end(started - until * 10**6)
        if not trace.get_current_span(context).get_span_context().is_valid:  # it was sent outside any trace
            context = trace.set_span_in_context(span, context)
    return context


def _record(runtime: WorkerRuntime, start: Start, context: Any) -> Stored | None:
    """``None`` also if its trace is not sampled."""
    from opentelemetry import trace

    sender = trace.get_current_span(context).get_span_context()
    if sender.is_valid and not sender.trace_flags.sampled:
        return None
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
        "later.attempt": job.attempt + 1,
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
            _note_error(span, error)
        raise
    finally:
        span.end()


def _note_error(span: Any, error: BaseException) -> None:
    from opentelemetry import trace

    span.record_exception(error)
    span.set_attribute("error.type", type(error).__qualname__)
    span.set_status(trace.StatusCode.ERROR)
