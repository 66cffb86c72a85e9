"""A call as JSON."""

from __future__ import annotations

import inspect
import json
import random
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from ..core import jsonvalue
from ..core.calls import Call
from ..core.durations import HOUR, SECOND, milliseconds
from ..core.errors import SerializationError
from ..core.records import load
from ..core.text import refuse_unknown
from ..core.tracing import carried
from ..jobs.drafting import MAX_PAYLOAD

_OWN_OPTIONS = ("backoff", "max_backoff")
_OPTIONS = ("queue", "retries", "timeout", "priority", "tags", *_OWN_OPTIONS)


@dataclass
class Template:
    """Times are in milliseconds."""

    args: Sequence[Any] = ()
    kwargs: Mapping[str, Any] = field(default_factory=dict)
    retries: int = 0
    timeout: int | None = None
    backoff: int = SECOND
    max_backoff: int | None = None
    trace: Mapping[str, str] | None = None
    """The sender's, as OpenTelemetry's propagators write it."""

    def retry_in(self, retried: int) -> int | None:
        """The wait before the next retry, if one is left: between half and all of a span that doubles each time."""
        if retried >= self.retries:
            return None
        longest = max(HOUR, self.backoff) if self.max_backoff is None else self.max_backoff
        span = min(self.backoff << min(retried, 64), longest)
        return _jitter.randint(span - span // 2, span)


_jitter = random.SystemRandom()  # jobs may seed the shared generator, and forked children would share a private one


def loads(payload: str) -> Template:
    return load(Template, json.loads(payload))


def dumps(call: Call) -> str:
    fields: dict[str, Any] = {"args": call.args}
    if call.kwargs:
        fields["kwargs"] = call.kwargs
    if call.retries:
        fields["retries"] = call.retries
    if call.timeout:
        fields["timeout"] = call.timeout
    if call.purpose != "repeat" and (trace := carried({})):
        fields["trace"] = trace
    if call.options:
        refuse_unknown(call.options, _OPTIONS, "a plain call")
        fields |= {name: milliseconds(value, name) for name, value in call.options.items()}
    try:
        return jsonvalue.encode(fields, f"the call to {call.task}", limit=MAX_PAYLOAD)
    except SerializationError:
        for name, value in _named_arguments(call):
            jsonvalue.encode(value, f"{call.task} cannot be sent: its argument {name}", limit=MAX_PAYLOAD)
        raise


def _named_arguments(call: Call) -> Iterator[tuple[str, Any]]:
    names: list[str] = []
    with suppress(TypeError, ValueError):  # only its name is known, or it is built in
        parameters = inspect.signature(call.target).parameters.values()
        names = [found.name for found in parameters if found.kind < found.VAR_POSITIONAL]
    for index, value in enumerate(call.args):
        yield names[index] if index < len(names) else f"#{index + 1}", value
    yield from call.kwargs.items()
