"""The dates on which a rule fires."""

from __future__ import annotations

import heapq
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from itertools import groupby

from cronsim import CronSim

LAST_DAY, FIRST_WEEKDAY, LAST_WEEKDAY = "L", "1W", "LW"
_LONGEST = (0, 31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)
_WEEK = {str(day) for day in range(7)}


@dataclass(frozen=True)
class Days:
    """Cron's three date fields, term by term; an empty one allows everything.

    ``monthdays`` holds "15", "L", "LW" or "1W". ``weekdays`` holds "1" (Monday), "1#2" (the second) or "1L" (the last).
    Where both are given a date must match one of them, or with ``both``, each.
    """

    months: tuple[int, ...] = ()
    monthdays: tuple[str, ...] = ()
    weekdays: tuple[str, ...] = ()
    both: bool = False

    @classmethod
    def of(
        cls, months: Collection[int], monthdays: Collection[str], weekdays: Collection[str], both: bool = False
    ) -> Days:
        """The one form of these dates, however they were written. Refuses dates that never come."""
        longest = max(_LONGEST[month] for month in months or [1])
        possible = {term for term in monthdays if not term.isdigit() or int(term) <= longest}
        if monthdays and not possible and (both or not weekdays):
            raise ValueError("never fires: no month that it names has such a day")
        week = {term for term in weekdays if term in _WEEK or term[0] not in weekdays}
        whole_month, whole_week = sum(map(str.isdigit, possible)) == longest, week == _WEEK
        if whole_month or (whole_week and not both):
            possible = set()
        if whole_week or (whole_month and not both):
            week = set()
        days = cls(
            tuple(sorted(set(months))) if len(set(months)) < 12 else (),
            tuple(sorted(possible, key=lambda term: term.zfill(2) if term.isdigit() else f"_{term}")),
            tuple(sorted(week, key=lambda term: ((int(term[0]) - 1) % 7, term))),
            both and bool(possible and week),
        )
        if days.both and next(days.walk(date(2000, 1, 1), 1), None) is None:
            raise ValueError("never fires: its day of the month never falls on its day of the week")
        return days

    def walk(self, start: date, direction: int) -> Iterator[date]:
        """The dates from ``start`` on, forwards (1) or backwards (-1)."""
        origin = datetime.combine(start, time()) - timedelta(minutes=direction)
        walks = [CronSim(f"0 0 {fields}", origin, reverse=direction < 0) for fields in self._fields()]
        return (midnight.date() for midnight, _ in groupby(heapq.merge(*walks, reverse=direction < 0)))

    def _fields(self) -> Iterator[str]:
        # Cron wants both day fields to match if one starts with a star. "*/31" is the 1st, and "*/8" is Sunday.
        months = _field(map(str, self.months))
        monthdays = [term for term in self.monthdays if term != FIRST_WEEKDAY]
        if self.both and "1" in monthdays:
            yield f"*/31,{_field(monthdays)} {months} {_field(self.weekdays)}"
        elif self.both:
            yield f"{_field(monthdays)} {months} */8,{_field(self.weekdays)}"
        elif monthdays or self.weekdays or not self.monthdays:
            yield f"{_field(monthdays)} {months} {_field(self.weekdays)}"
        if FIRST_WEEKDAY in self.monthdays:
            yield f"*/31 {months} 2-5"
            yield f"*/31,2,3 {months} 1"


def _field(terms: Iterable[str]) -> str:
    return ",".join(terms) or "*"
