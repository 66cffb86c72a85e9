"""Read-only views of streams. The store's own reads are paged already, so these need no script or SQL."""

from __future__ import annotations

from collections.abc import Iterator

from .constants import EVENTS_PER_STEP
from .event import Event
from .patterns import matches, read_types
from .record import DEFAULT_STREAM
from .status import StreamStatus
from .stream import Stream

__all__ = ["DEFAULT_STREAM", "newest_events", "stream_statuses"]


def stream_statuses() -> Iterator[StreamStatus]:
    """By name. Each is read when it is reached."""
    return (stream.status() for stream in Stream.all())


def newest_events(stream: Stream, types: str) -> Iterator[Event]:
    """The events of these types, newest first."""
    patterns, status = read_types(types), stream.status()
    pages = (
        list(stream.history(max(end - EVENTS_PER_STEP, 0), end))
        for end in range(status.next, status.first, -EVENTS_PER_STEP)
    )
    return (event for page in pages for event in reversed(page) if matches(patterns, event.type))
