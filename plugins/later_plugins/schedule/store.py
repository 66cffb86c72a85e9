"""What a store does with schedules. Each method is one atomic step, and is safe to repeat.

Rules are worked out in Python, so a write says which record it was worked out from, and is refused if that has changed.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from ..storage.base import Store
from .record import Change, Record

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


class ScheduleStore(Protocol):
    def set_aside(self, broker: str, ids: Sequence[str]) -> None:
        """Stop looking at schedules whose records are unreadable, and ask the pumps for a repair."""

    def look(self, broker: str, budget: int) -> DueSchedules:
        """The schedules made at run time that are due."""

    def read(self, ids: Sequence[str]) -> list[Record]:
        """Those that exist."""

    def page(self, after: str, before: str) -> list[Record]:
        """The first ``PAGE`` records whose ids lie between these."""

    def draft(self, schedule_id: str) -> str | None: ...

    def edit(self, change: Change) -> bool:
        """Make a user's change and wake the pumps. False if the record has changed since it was read."""

    def fire(self, broker: str, changes: Sequence[Change], since: int | None = None) -> list[bool]:
        """Make a pump's changes and launch their runs, which its next tick publishes."""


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


def schedule_store(store: Store) -> ScheduleStore:
    return store.part(redis=_redis, sqlite=_sqlite)


def scan(store: Store, prefix: str = "") -> Iterator[Record]:
    """The records whose ids start with ``prefix``, in order."""
    after = prefix
    while True:
        page = schedule_store(store).page(after, prefix + "\U0010ffff")
        yield from page
        if not page:
            return
        after = page[-1].terms.id


def _redis(store: Any) -> ScheduleStore:
    from .redis.store import RedisSchedules

    return RedisSchedules(store)


def _sqlite(store: Any) -> ScheduleStore:
    from .sql.store import SqliteSchedules

    return SqliteSchedules(store)
