"""The library's own spans, with no other instrumentation."""

import importlib

import pytest
from celery import Celery
from opentelemetry import trace
from opentelemetry.instrumentation.celery import CeleryInstrumentor
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from later_plugins import RetryAfter, WaitingRoom, coalesce, defer, every

provider, exporter = TracerProvider(), InMemorySpanExporter()
provider.add_span_processor(SimpleSpanProcessor(exporter))
trace.set_tracer_provider(provider)
tracer = trace.get_tracer("test")
app = Celery("shop", broker="memory://")
room = WaitingRoom("crm eu", times=1, period="1m")
refusals = []


@room
def sync(fail=False):
    with tracer.start_as_current_span("body"):
        if refusals:
            raise RetryAfter(refusals.pop())
    if fail:
        raise ValueError("no")


@coalesce(size=5, wait="10s")
def update(items):
    return [ValueError("no") if item == 2 else item for item in items]


update_task = app.task(name="update")(update)
sync_task = app.task(name="sync")(sync)


@pytest.fixture(params=["later_celery", "later_rq", "later_plugins"])
def call(request, later):
    exporter.clear()
    host = importlib.import_module(request.param)
    return lambda *args: host.call(sync_task if request.param == "later_celery" else sync, *args)


def spans(start):
    return [span for span in exporter.get_finished_spans() if span.name.startswith(start)]


def waits():
    return [
        (
            span.attributes.get("later.room"),
            span.attributes["later.wait.cause"],
            (span.end_time - span.start_time) / 1e9,
        )
        for span in spans("wait ")
    ]


def test_a_wait_shows_in_the_senders_trace_with_its_room_and_cause(later, call):
    defer(call())
    later.drain()
    exporter.clear()
    with tracer.start_as_current_span("request") as request:
        job = defer(call(), delay="10s")
    later.advance("2m")
    assert waits() == [(None, "scheduled", 10), ("crm eu", "limit", 50)]
    [process], [body] = spans("process "), spans("body")
    assert {span.parent.span_id for span in [*spans("wait "), process]} == {request.context.span_id}
    assert (body.parent.span_id, process.kind) == (process.context.span_id, trace.SpanKind.CONSUMER)
    assert (process.attributes["messaging.message.id"], process.attributes["later.attempt"]) == (job.id, 1)
    assert process.attributes["messaging.system"] in ("celery", "rq", "later")


def test_a_refusal_is_a_wait_and_only_a_failure_is_an_error(later, call):
    refusals.append(90)
    with tracer.start_as_current_span("request") as request:
        defer(call(True))
    later.advance("5m")
    assert waits() == [("crm eu", "retry_after", 90)]
    assert [span.attributes.get("error.type") for span in spans("process ")] == [None, "ValueError"]
    assert {span.context.trace_id for span in exporter.get_finished_spans()} == {request.context.trace_id}


@pytest.mark.parametrize("host", ["later_celery", "later_rq", "later_plugins"])
def test_each_item_of_a_call_has_its_wait_in_its_own_trace_and_links_to_the_call(later, host):
    exporter.clear()
    traces = []
    for item in range(3):
        with tracer.start_as_current_span("request") as request:
            defer(importlib.import_module(host).call(update_task if host == "later_celery" else update, item))
        traces.append(request.context.trace_id)
        later.advance("1s")
    later.advance("1m")
    assert [(cause, seconds) for _, cause, seconds in waits()] == [("gathering", wait) for wait in (10, 9, 8)]
    assert [span.context.trace_id for span in spans("wait ")] == traces
    [call], followers = spans("process "), spans("coalesce ")
    assert [span.context.trace_id for span in (call, *followers)] == traces
    assert call.attributes["messaging.batch.message_count"] == 3
    assert [[link.context.span_id for link in span.links] for span in followers] == [[call.context.span_id]] * 2
    assert [span.attributes.get("error.type") for span in followers] == [None, "ValueError"]


def test_the_runs_of_a_schedule_have_traces_of_their_own(later, call):
    with tracer.start_as_current_span("deploy") as deploy:
        every("1h", call())
    later.advance("2h")
    assert len({span.context.trace_id for span in spans("process ")} - {deploy.context.trace_id}) == 2


@pytest.mark.parametrize("instrumented", [False, True])
def test_nothing_is_doubled_beside_celerys_instrumentation(later, request, instrumented):
    exporter.clear()
    if instrumented:
        CeleryInstrumentor().instrument()
        request.addfinalizer(CeleryInstrumentor().uninstrument)
    with tracer.start_as_current_span("request") as sender:
        sync_task.delay(), sync_task.delay()
    later.advance("2m")
    assert waits() == [("crm eu", "limit", 60)]
    assert (len(spans("run/")), len(spans("process "))) == ((2, 0) if instrumented else (0, 2))
    assert {span.context.trace_id for span in exporter.get_finished_spans()} == {sender.context.trace_id}
