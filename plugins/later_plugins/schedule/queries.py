"""Read-only views of schedules. The store's own reads are paged already, so these need no script or SQL."""

from __future__ import annotations

from itertools import islice

from ..core.text import escape
from ..storage.current import runtime_of
from .recurring import Schedule, ScheduleStatus, status_of
from .store import scan


def schedule_page(count: int, after: str = "", start: str = "") -> tuple[list[ScheduleStatus], str | None]:
    """The schedules whose names have this ``start``, by name; and the ``after`` of the next page, if there is one."""
    runtime = runtime_of()
    now, found = runtime.store.now(), list(islice(scan(runtime.store, escape(start), after), count + 1))
    more = found[count - 1].terms.id if len(found) > count else None
    return [status_of(runtime, record, now) for record in found[:count]], more


def upcoming_schedules(count: int, among: int) -> list[tuple[int, ScheduleStatus]]:
    """The active schedules that fire first, each with that time in milliseconds.

    No index has every schedule's next time, so only the first ``among`` by name are read.
    """
    active = (one for one in islice(Schedule.list(), among) if one.state == "active")
    due = [(round(one.next_at.timestamp() * 1_000), one) for one in active if one.next_at]
    return sorted(due, key=lambda pair: pair[0])[:count]
