import pytest
from celery import Celery
from opentelemetry.instrumentation.celery import CeleryInstrumentor
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from later_celery import call

from .conftest import WAYS

provider, exporter = TracerProvider(), InMemorySpanExporter()
provider.add_span_processor(SimpleSpanProcessor(exporter))
CeleryInstrumentor().instrument(tracer_provider=provider)
app = Celery("shop", broker="memory://")


@app.task(name="job")
def job(*args): ...


def spans(name):
    return [span for span in exporter.get_finished_spans() if span.name == name]


@pytest.fixture(autouse=True)
def no_spans():
    exporter.clear()


def test_a_job_joins_its_senders_trace_and_a_run_has_its_own(later, send):
    with provider.get_tracer("test").start_as_current_span("request") as request:
        WAYS[send.way](call(job))
    later.advance("3h")
    traces = [span.context.trace_id for span in spans("run/job")]
    if send.way in ("every", "created", "subscriber"):
        assert len(set(traces) - {request.context.trace_id}) == (1 if send.way == "subscriber" else 3)
    else:
        assert traces == [request.context.trace_id]
    if send.way != "created":
        assert [span.parent.span_id for span in spans("run/job")] == [
            span.context.span_id for span in spans("apply_async/job")
        ]
