"""Read-only views of streams. The store's own reads are paged already, so these need no script or SQL."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from ..storage.current import current_store
from ..storage.lockstep import read_each
from .constants import EVENTS_PER_STEP
from .consumer import DeadEvent
from .event import Event
from .patterns import matches, read_types
from .record import DEFAULT_STREAM
from .status import StreamStatus
from .stream import Stream

__all__ = ["DEFAULT_STREAM", "dead_events", "newest_events", "stream_statuses"]


def stream_statuses() -> Iterator[StreamStatus]:
    """By name. They are read a page at a time."""
    return read_each(current_store(), Stream.status, Stream.all())


def dead_events(stream: Stream, group: str, count: int, start: int = 0) -> tuple[list[DeadEvent], int | None]:
    """A group's dead events from an offset on, and the ``start`` of the next page if there is one."""
    found = list(islice(stream[group].each_dead(start), count + 1))
    return found[:count], found[count].offset if len(found) > count else None


def newest_events(stream: Stream, types: str) -> Iterator[Event]:
    """The events of these types, newest first."""
    patterns, status = read_types(types), stream.status()
    pages = (
        list(stream.history(max(end - EVENTS_PER_STEP, 0), end))
        for end in range(status.next, status.first, -EVENTS_PER_STEP)
    )
    return (event for page in pages for event in reversed(page) if matches(patterns, event.type))
