"""Leased events on their way from the store, and back to it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from itertools import starmap
from typing import Any

from .event import Event
from .options import offset_in

_MOST_REASON = 1_000


def leased(reply: Mapping[str, Any]) -> list[Event]:
    """The events of a ``take``."""
    rows = reply["events"]
    for row in rows:
        row.append(1)
    for row, deliveries in zip(rows, reply["deliveries"], strict=False):
        row[-1] = deliveries
    return list(starmap(Event, rows))


def spans_of(stream: str, events: Iterable[Event | int]) -> list[list[int]]:
    """``[first, last, deliveries]`` for each stretch of neighbours, so that a page costs a step what one event does."""
    spans, span = [], [-2, -2, 0]
    for event in events:
        if isinstance(event, Event) and event.stream == stream:
            offset, deliveries = event.offset, event.deliveries
        else:
            offset, deliveries = offset_in(stream, event, "an event's offset (or write ack(*events) for a list)"), 0
        if offset == span[1] + 1 and deliveries == span[2]:
            span[1] = offset
        else:
            spans.append(span := [offset, offset, deliveries])
    return spans


def printable(reason: object) -> str:
    """A reason that either store can keep."""
    return str(reason)[:_MOST_REASON].encode(errors="backslashreplace").decode()
