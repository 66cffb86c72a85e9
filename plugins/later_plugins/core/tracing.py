"""Where tracing tools put the sender's trace in a job's headers or metadata."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

# W3C and OpenTelemetry's other propagators, Sentry, Datadog, New Relic and Elastic.
_TRACE_KEY = re.compile(
    r"traceparent|tracestate|baggage|b3|x-b3-.*|uber-trace-id|uberctx-.*|ot-(tracer|baggage)-.*|x-amzn-trace-id"
    r"|x-cloud-trace-context|sentry-.*|_sentry_trace_headers|x-datadog-.*|newrelic|elastic-apm-traceparent",
    re.IGNORECASE,
)


def untraced(carrier: Mapping[Any, Any]) -> dict[Any, Any]:
    """Without the sender's trace. Some tools keep a second copy under ``headers``."""
    return {
        name: untraced(value) if name == "headers" and isinstance(value, Mapping) else value
        for name, value in carrier.items()
        if not _TRACE_KEY.fullmatch(str(name))
    }
