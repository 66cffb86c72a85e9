"""Spans go to the notes in batches, so only those that a process flushes are seen."""

import os

from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, SpanExporter

from tests.workers.app import HOST, hourly_room, note
from tests.workers.app import hourly as hourly


class Noting(SpanExporter):
    def export(self, spans):
        for span in spans:
            note(span.name.split()[0], span.context.trace_id, **span.attributes)


def send():
    with trace.get_tracer("test").start_as_current_span("request"):
        if HOST == "celery":
            hourly.delay("key")
        elif HOST == "rq":
            import redis
            import rq

            rq.Queue(connection=redis.Redis.from_url(os.environ["RIG_BROKER"])).enqueue(hourly, "key")
        else:
            from later_plugins import call, defer

            defer(call(hourly, "key"))


room = hourly_room
if HOST == "celery":
    from tests.workers.app import app as app
if os.environ.get("RIG_WORKER"):
    trace.set_tracer_provider(provider := TracerProvider())
    provider.add_span_processor(BatchSpanProcessor(Noting(), schedule_delay_millis=50 if HOST == "celery" else 10**6))

if __name__ == "__main__":
    send()
