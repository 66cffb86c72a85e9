"""Reads what users give to streams and consumers."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, TypedDict

from ..core.durations import Duration, milliseconds
from ..core.errors import ConfigurationError
from ..core.text import refuse_unknown, shown
from ..jobs.record import NEVER
from .event import Event
from .schemas import read_schema, read_schemas


class StreamOptions(TypedDict, total=False):
    schema: Mapping[str, Any] | None
    schemas: Mapping[str, Mapping[str, Any]] | None
    retention: Duration | None
    max_events: int | None
    force_after: Duration | None


def whole(value: object, what: str, least: int = 0) -> int:
    if isinstance(value, bool) or not isinstance(value, int) or not least <= value <= NEVER:
        raise ConfigurationError(f"{what} must be a whole number from {least} to {NEVER:,}, not {shown(value)}")
    return int(value)


def offset_in(stream: str, value: Event | int, what: str) -> int:
    if not isinstance(value, Event):
        return whole(value, what)
    if value.stream != stream:
        raise ConfigurationError(f"the event {value.id} is not from the stream {stream!r}")
    return value.offset


_READERS: dict[str, Callable[[Any], object]] = {
    "schema": read_schema,
    "schemas": read_schemas,
    "retention": lambda value: milliseconds(value, "retention", positive=True),
    "max_events": lambda value: whole(value, "max_events", 1),
    "force_after": lambda value: milliseconds(value, "force_after"),
}


def read_definition(options: Mapping[str, Any]) -> dict[str, Any]:
    """A stream's options as the store takes them, in which ``False`` clears one."""
    refuse_unknown(options, _READERS, "a stream")
    return {name: False if value is None else _READERS[name](value) for name, value in options.items()}
