"""Matchers on streams."""

from __future__ import annotations

import json
from collections import deque
from collections.abc import Mapping
from typing import Any

from ..core.errors import ConfigurationError
from ..streams.event import Event
from ..streams.events import emit
from ..streams.options import whole
from ..streams.patterns import Types, matches, read_types, tidy_name
from ..streams.record import DEFAULT_STREAM
from ..streams.stream import NO_DATA, Stream
from .matcher import Match, Matcher

_SHOWN = 5


class have_published(Matcher):
    """The stream (or its name, or ``emit``) holds a matching event, or exactly ``times`` of them, delayed or not.

    A dict given as ``data`` or ``metadata`` need name only some of the event's keys.
    """

    def __init__(
        self,
        type: Types = "*",
        data: Any = NO_DATA,
        *,
        metadata: Mapping[str, Any] | None = None,
        correlation_id: object = None,
        causation_id: object = None,
        times: int | None = None,
    ) -> None:
        self._types = read_types(type)
        self._times = None if times is None else whole(times, "times")
        ids = {"correlation_id": correlation_id, "causation_id": causation_id}
        self._fields: dict[str, Any] = {} if data is NO_DATA else {"data": data}
        self._fields |= {} if metadata is None else {"metadata": metadata}
        self._fields |= {name: tidy_name(value, name) for name, value in ids.items() if value is not None}

    @property
    def expected(self) -> str:
        fields = ", ".join(f"{name}={value!r}" for name, value in self._fields.items())
        times = "" if self._times is None else f" {self._times} time(s)"
        return f"have published {' or '.join(self._types.splitlines())}{times}" + (f" with {fields}" if fields else "")

    def match(self, subject: object) -> Match:
        subject = DEFAULT_STREAM if subject is emit else subject
        stream = Stream(subject) if isinstance(subject, str) else subject
        if not isinstance(stream, Stream):
            raise ConfigurationError(f"expected a Stream, its name or emit on the left of the matcher, not {subject!r}")
        count, total, latest, near = 0, 0, deque[Event](maxlen=_SHOWN), deque[Event](maxlen=_SHOWN)
        for event in stream.history():
            total += 1
            latest.append(event)
            if matches(self._types, event.type):
                near.append(event)
                count += all(_has(getattr(event, name), value) for name, value in self._fields.items())
        holds = count > 0 if self._times is None else count == self._times
        notes = [f"{event.offset}: {event.type} {json.dumps(event.data)[:200]}" for event in near or latest]
        return Match(holds, f"the stream {stream.name}", f"{count} such among {total} event(s)", notes)


def _has(found: Any, wanted: Any) -> bool:
    if isinstance(wanted, Mapping) and wanted and isinstance(found, dict):
        return all(key in found and found[key] == value for key, value in wanted.items())
    return bool(found == wanted)
