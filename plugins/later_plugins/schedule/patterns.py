"""The two kinds of recurrence, and the instants that each stands for."""

from __future__ import annotations

import heapq
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import timedelta
from itertools import groupby
from typing import Any
from zoneinfo import ZoneInfo

from ..core.durations import DAY, MINUTE
from ..core.times import END, offset_at, passes, reached
from .days import EPOCH, Days

MINUTES_A_DAY = DAY // MINUTE


@dataclass(frozen=True)
class Interval:
    """The instants ``offset + n * every``, in milliseconds since the epoch."""

    every: int
    offset: int = 0

    def walk(self, start: int, direction: int) -> Iterator[int]:
        """The instants from ``start`` on, forwards (1) or backwards (-1)."""
        first = start + direction * (direction * (self.offset - start) % self.every)
        return iter(range(first, END if direction > 0 else -1, direction * self.every))

    def to_json(self) -> dict[str, Any]:
        return {"every": self.every, "offset": self.offset}


@dataclass(frozen=True)
class Calendar:
    """Times of day, in minutes from midnight, on certain dates.

    A ``fixed`` time fires once on its day whatever the clocks do. The others fire whenever the clocks show them.
    """

    days: Days
    times: tuple[int, ...]
    fixed: bool

    def walk(self, start: int, direction: int, zone: ZoneInfo) -> Iterator[int]:
        """The instants from ``start`` on, forwards (1) or backwards (-1), each once."""
        for ms, _ in groupby(self._in_order(start, direction, zone)):
            if (ms - start) * direction >= 0 and 0 <= ms < END:
                yield ms

    def by_hour(self) -> list[tuple[list[int], list[int]]]:
        """The times as (hours, minutes past each of them)."""
        hours = defaultdict(list)
        for hour, times in groupby(self.times, key=lambda time: time // 60):
            hours[tuple(time % 60 for time in times)].append(hour)
        return [(hours[minutes], list(minutes)) for minutes in hours]

    def to_json(self) -> dict[str, Any]:
        return {
            "months": list(self.days.months),
            "monthdays": list(self.days.monthdays),
            "weekdays": list(self.days.weekdays),
            "both": self.days.both,
            "times": [{"hours": hours, "minutes": minutes} for hours, minutes in self.by_hour()],
            "fixed": self.fixed,
            # Absent otherwise, since a schedule's default name is made from this form.
            **({"stride": [self.days.stride, self.days.phase]} if self.days.stride > 1 else {}),
        }

    def _in_order(self, start: int, direction: int, zone: ZoneInfo) -> Iterator[int]:
        # Near a change of the clocks, a wall time on the near side of `start` can be an instant on its far side.
        offsets = [offset_at(start + shift, zone) for shift in (-DAY, 0, DAY)]
        held: list[int] = []
        for wall in self._walls(start + (min(offsets) if direction > 0 else max(offsets)), direction):
            instants = [ms * direction for ms in ((reached(wall, zone),) if self.fixed else passes(wall, zone))]
            for ms in instants:
                heapq.heappush(held, ms)
            # The other pass of a repeated hour is held until the walk has caught up with it.
            while held and instants and held[0] <= min(instants):
                yield heapq.heappop(held) * direction
        yield from (ms * direction for ms in sorted(held))

    def _walls(self, start: int, direction: int) -> Iterator[int]:
        for day in self.days.walk(EPOCH + timedelta(days=start // DAY), direction):
            midnight = (day - EPOCH).days * DAY
            if not -DAY <= midnight <= END + DAY:
                return
            minute = (start - midnight) / MINUTE
            if direction > 0:
                times = self.times[bisect_left(self.times, minute) :]
            else:
                times = self.times[: bisect_right(self.times, minute)][::-1]
            yield from (midnight + time * MINUTE for time in times)


Pattern = Interval | Calendar


def on_days(days: Days, times: Iterable[int], *, fixed: bool) -> Pattern:
    """The pattern for these dates and times: an interval if that is the same in every zone."""
    ordered = tuple(sorted(set(times)))
    if days == Days() and not fixed:
        for step in (1, 3, 5, 15):  # zones differ by whole quarters of an hour
            if ordered == tuple(range(ordered[0] % step, MINUTES_A_DAY, step)):
                return Interval(step * MINUTE, ordered[0] * MINUTE)
    return Calendar(days, ordered, fixed)


def from_json(data: dict[str, Any]) -> Pattern:
    if "every" in data:
        return Interval(data["every"], data["offset"])
    stride, phase = data.get("stride", (1, 0))
    days = Days(tuple(data["months"]), tuple(data["monthdays"]), tuple(data["weekdays"]), data["both"], stride, phase)
    times = (hour * 60 + minute for group in data["times"] for hour in group["hours"] for minute in group["minutes"])
    return Calendar(days, tuple(sorted(times)), data["fixed"])
