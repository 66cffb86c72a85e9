"""The sender's trace in a job's headers or metadata."""

from __future__ import annotations

import re
import sys
from collections.abc import Mapping
from typing import Any

from .regexes import regex

# W3C and OpenTelemetry's other propagators, Sentry, Datadog, New Relic and Elastic.
_TRACE_KEY = regex(
    r"traceparent|tracestate|baggage|b3|x-b3-.*|uber-trace-id|uberctx-.*|ot-(tracer|baggage)-.*|x-amzn-trace-id"
    r"|x-cloud-trace-context|sentry-.*|_sentry_trace_headers|x-datadog-.*|newrelic|elastic-apm-traceparent",
    re.IGNORECASE,
)


def tracer_provider() -> Any:
    """OpenTelemetry's, if the application has set one. It has then imported OpenTelemetry itself."""
    if (trace := sys.modules.get("opentelemetry.trace")) is None or not hasattr(trace, "get_tracer_provider"):
        return None
    provider = trace.get_tracer_provider()
    return None if isinstance(provider, (trace.ProxyTracerProvider, trace.NoOpTracerProvider)) else provider


def carried(carrier: Mapping[Any, Any]) -> Mapping[Any, Any]:
    """With the current trace, unless other instrumentation has put one there."""
    if tracer_provider() is None:
        return carrier
    from opentelemetry import propagate

    propagate.inject(context := dict[str, str]())
    return {**context, **carrier} if context else carrier


def untraced(carrier: Mapping[Any, Any]) -> dict[Any, Any]:
    """Without the sender's trace. Some tools keep a second copy under ``headers``."""
    return {
        name: untraced(value) if name == "headers" and isinstance(value, Mapping) else value
        for name, value in carrier.items()
        if not _TRACE_KEY.fullmatch(str(name))
    }
