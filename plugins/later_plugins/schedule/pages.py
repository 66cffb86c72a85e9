"""Schedules as either store reads them, a page at a time."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from .record import Record

if TYPE_CHECKING:
    from .store import ScheduleStore

PAGE = 500


@dataclass(frozen=True)
class DueSchedules:
    now: int
    due: list[tuple[Record, int]]
    """Each with the size of its draft. They are as many as one step may copy."""
    next: int
    """When the first schedule in the index is due."""
    edits: int
    """Goes up when someone other than a pump changes a declared schedule."""
    since: int | None
    """If another pump is firing just now: since when it has been there."""


def readable(schedules: ScheduleStore, texts: Iterable[str]) -> list[Record]:
    records = list(map(Record.loads, texts))
    if None in records:
        schedules.set_aside("", [])
    return list(filter(None, records))


def readable_due(schedules: ScheduleStore, broker: str, rows: Iterable[Any]) -> list[tuple[Record, int]]:
    """Each row has a schedule's id, its record and the size of its draft."""
    loaded = [(schedule_id, Record.loads(text), size) for schedule_id, text, size in rows]
    if unreadable := [schedule_id for schedule_id, record, _ in loaded if record is None]:
        schedules.set_aside(broker, unreadable)
    return [(record, size) for _, record, size in loaded if record]
