"""What there is to know of a stream and its groups."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any
from urllib.parse import unquote

from ..core.records import load
from ..core.times import to_datetime
from .record import GroupRecord, StreamRecord


@dataclass(frozen=True)
class GroupStatus:
    name: str
    position: int
    """The first offset that it has not looked at."""
    lag: int
    """Events from ``position`` on, of any type, and those that are pending."""
    pending: int
    """Events that are leased, given back or delayed."""
    dead: int
    types: list[str]
    task: str | None
    """What it runs, if it is a subscription."""
    declared: datetime | None
    """When a worker last declared the subscription."""


@dataclass(frozen=True)
class StreamStatus:
    name: str
    length: int
    first: int
    """The oldest offset that is kept."""
    next: int
    """The offset that the next event will get."""
    retention: timedelta | None
    max_events: int | None
    force_after: timedelta | None
    held_by: str | None
    """The group for whose sake events are kept beyond their retention."""
    groups: dict[str, GroupStatus]


def status_of(name: str, found: Mapping[str, Any] | None) -> StreamStatus:
    stream = load(StreamRecord, found["stream"]) if found else StreamRecord(name)
    groups = [
        _group(stream, load(GroupRecord, each["record"]), each["dead"]) for each in (found or {}).get("groups", ())
    ]
    return StreamStatus(
        name=name,
        length=stream.next - stream.first,
        first=stream.first,
        next=stream.next,
        retention=_span(stream.retention),
        max_events=stream.max_events,
        force_after=_span(stream.force_after),
        held_by=stream.held_by and unquote(stream.held_by),
        groups={group.name: group for group in sorted(groups, key=lambda group: group.name)},
    )


def _span(ms: int | None) -> timedelta | None:
    return None if ms is None else timedelta(milliseconds=ms)


def _group(stream: StreamRecord, group: GroupRecord, dead: int) -> GroupStatus:
    return GroupStatus(
        name=unquote(group.name),
        position=group.position,
        lag=stream.next - max(group.position, stream.first) + group.pending,
        pending=group.pending,
        dead=dead,
        types=(group.types or "*").split("\n"),
        task=group.task,
        declared=None if group.declared is None else to_datetime(group.declared),
    )
