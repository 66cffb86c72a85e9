"""Read-only views of schedules. The store's own reads are paged already, so these need no script or SQL."""

from __future__ import annotations

from itertools import islice

from .recurring import Schedule, ScheduleStatus


def upcoming_schedules(count: int, among: int) -> list[tuple[int, ScheduleStatus]]:
    """The active schedules that fire first, each with that time in milliseconds.

    No index has every schedule's next time, so only the first ``among`` by name are read.
    """
    active = (one for one in islice(Schedule.list(), among) if one.state == "active")
    due = [(round(one.next_at.timestamp() * 1_000), one) for one in active if one.next_at]
    return sorted(due, key=lambda pair: pair[0])[:count]
