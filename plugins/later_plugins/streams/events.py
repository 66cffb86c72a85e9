"""``emit`` and ``on``: publishing and subscribing on the default stream."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable, Mapping
from typing import Any

from ..core.call_types import AnyPartialCall
from ..core.calls import Call, as_call
from ..core.durations import Duration
from ..storage.senders import async_form
from .event import Event
from .patterns import Types, read_types
from .record import DEFAULT_STREAM
from .stream import NO_DATA, Stream

_events = Stream(DEFAULT_STREAM)
_MOST_TYPES_IN_NAME = 200


def emit(
    type: str,
    data: Any = NO_DATA,
    *,
    metadata: Mapping[str, Any] | None = None,
    correlation_id: object = None,
    causation_id: object = None,
    delay: Duration | None = None,
) -> Event:
    """Store an event in the default stream, for subscribers and for the workflow steps that wait for it."""
    return _events.publish(
        type, data, metadata=metadata, correlation_id=correlation_id, causation_id=causation_id, delay=delay
    )


emit_async = async_form(emit)


def on(
    types: Types, call: AnyPartialCall, *, where: Callable[[Event], object] | None = None, name: str | None = None
) -> None:
    """Declare that each matching event emitted from now on becomes a job that gets the event first.

    The subscription keeps its place under ``name``, by default made of the types, the task and its arguments.
    """
    patterns, job = read_types(types), as_call(call)
    name = _name(patterns, job) if name is None else name
    _events._subscribe(job, name, patterns, where, from_present=True)


def _name(patterns: str, call: Call) -> str:
    """The same in every process, so an argument that is not JSON counts only by its type."""
    types = patterns.replace("\n", ",")
    name = f"{types[:_MOST_TYPES_IN_NAME]}:{call.task}"
    if not (call.args or call.kwargs or len(types) > _MOST_TYPES_IN_NAME):
        return name
    parts = [types, call.args, sorted(call.kwargs.items())]
    text = json.dumps(parts, default=lambda value: type(value).__name__, skipkeys=True)
    return f"{name}:{hashlib.blake2s(text.encode(), digest_size=4).hexdigest()}"
