"""What a store does with schedules. Each method is one atomic step, and is safe to repeat.

Rules are worked out in Python, so a write says which record it was worked out from, and is refused if that has changed.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, Protocol

from ..storage.base import Store
from .pages import DueSchedules
from .record import Change, Record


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


def schedule_store(store: Store) -> ScheduleStore:
    return store.part(redis=_redis, sqlite=_sqlite)


def scan(store: Store, prefix: str = "", after: str = "") -> Iterator[Record]:
    """The records whose ids start with ``prefix``, in order, from the first that follows ``after``."""
    after = max(prefix, after)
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
