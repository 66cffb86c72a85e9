"""What a store keeps of a stream and of a group. Names are escaped, and times are in milliseconds."""

from __future__ import annotations

from dataclasses import dataclass

from ..core.durations import DAY

DEFAULT_STREAM = "events"
DEFAULTS = {DEFAULT_STREAM: {"retention": 7 * DAY, "force_after": 30 * DAY}}
"""The options that a stream is born with, by its name."""


@dataclass
class StreamRecord:
    name: str
    first: int = 0
    next: int = 0
    """The offsets from ``first`` up to this one are all in the log."""
    largest: int = 1
    """The size of the largest event so far, which decides how many one step may read."""
    version: str = ""
    """Changes with the schemas. Empty until the stream is first defined."""
    subscriptions: int = 0
    retention: int | None = None
    max_events: int | None = None
    force_after: int | None = None
    trim_at: int | None = None
    held_by: str | None = None
    """The group for whose sake the oldest event is kept. Its progress applies retention again."""


@dataclass
class GroupRecord:
    name: str
    position: int = 0
    pending: int = 0
    missed: int = 0
    """Events that were removed before the group had them, of which no consumer has been told yet."""
    types: str | None = None
    """Patterns, one a line."""
    lease: int | None = None
    max_deliveries: int | None = None
    """0 for no limit."""
    task: str | None = None
    """What it runs, if it is a subscription."""
    declared: int | None = None
