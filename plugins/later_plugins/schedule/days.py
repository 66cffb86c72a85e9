"""The dates on which a rule fires."""

from __future__ import annotations

import heapq
from calendar import monthrange
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from itertools import groupby

from cronsim import CronSim

LAST_DAY, FIRST_WEEKDAY, LAST_WEEKDAY = "L", "1W", "LW"
EPOCH = date(1970, 1, 1)
_LONGEST = (0, 31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)
_WEEK = {str(day) for day in range(7)}
_LONGEST_STRIDE = 366
_MONDAY = date(1969, 12, 29)  # of the epoch's week


@dataclass(frozen=True)
class Days:
    """Cron's three date fields, term by term; an empty one allows everything.

    ``monthdays`` holds "15", "L", "LW" or "15W" (the nearest weekday). ``weekdays`` holds "1" (Monday), "1#2" (the
    second) or "1L" (the last). Where both are given a date must match one of them, or with ``both``, each.

    A ``stride`` keeps one day in so many, or with ``weekdays`` one week, and ``phase`` says which.
    """

    months: tuple[int, ...] = ()
    monthdays: tuple[str, ...] = ()
    weekdays: tuple[str, ...] = ()
    both: bool = False
    stride: int = 1
    phase: int = 0

    @classmethod
    def of(
        cls, months: Collection[int], monthdays: Collection[str], weekdays: Collection[str], both: bool = False
    ) -> Days:
        """The one form of these dates, however they were written. Refuses dates that never come."""
        longest = max(_LONGEST[month] for month in months or [1])
        possible = {term for term in monthdays if term.startswith(LAST_DAY) or int(term.rstrip("W")) <= longest}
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
        if days.both and any(map(_is_near, days.monthdays)):
            raise ValueError('limits a nearest weekday by the day of the week: write "*" or "?" there')
        if days.both and next(days.walk(date(2000, 1, 1), 1), None) is None:
            raise ValueError("never fires: its day of the month never falls on its day of the week")
        return days

    def every(self, stride: int) -> Days:
        """One in ``stride`` of these days or weeks, counted from the epoch's."""
        if not 1 <= stride * (7 if self.weekdays else 1) <= _LONGEST_STRIDE:
            raise ValueError("must repeat after a day at least and a year at most: give an interval")
        return replace(self, stride=stride)

    def through(self, anchor: date) -> Days:
        """The same stride, moved so that it keeps the first date from ``anchor`` on that the fields allow."""
        return replace(self, phase=self._place(next(self._matches(anchor, 1))))

    def walk(self, start: date, direction: int) -> Iterator[date]:
        """The dates from ``start`` on, forwards (1) or backwards (-1)."""
        return (day for day in self._matches(start, direction) if self._place(day) == self.phase)

    def _place(self, day: date) -> int:
        return ((day - _MONDAY).days // 7 if self.weekdays else (day - EPOCH).days) % self.stride

    def _matches(self, start: date, direction: int) -> Iterator[date]:
        walks = [_cron_dates(fields, start, direction) for fields in self._fields()]
        walks += [self._nearest_weekdays(int(term[:-1]), start, direction) for term in self.monthdays if _is_near(term)]
        days = (day for day, _ in groupby(heapq.merge(*walks, reverse=direction < 0)))
        if self.both and "1" not in self.monthdays and "0" not in self.weekdays:  # "*/8" has let Sundays in
            return (day for day in days if day.isoweekday() != 7)
        return days

    def _fields(self) -> Iterator[str]:
        # Cron wants both day fields to match if one starts with a star. "*/31" is the 1st, and "*/8" is Sunday.
        months = _field(map(str, self.months))
        monthdays = [term for term in self.monthdays if not _is_near(term)]
        if self.both and "1" in monthdays:
            yield f"*/31,{_field(monthdays)} {months} {_field(self.weekdays)}"
        elif self.both:
            yield f"{_field(monthdays)} {months} */8,{_field(self.weekdays)}"
        elif monthdays or self.weekdays or not self.monthdays:
            yield f"{_field(monthdays)} {months} {_field(self.weekdays)}"

    def _nearest_weekdays(self, number: int, start: date, direction: int) -> Iterator[date]:
        """In each month that has the day, the Monday to Friday of that month that is nearest to it."""
        for first in _cron_dates(f"1 {_field(map(str, self.months))} *", start.replace(day=1), direction):
            length = monthrange(first.year, first.month)[1]
            if number <= length:
                near = (first.replace(day=number + n) for n in (0, -1, 1, -2, 2) if 1 <= number + n <= length)
                day = next(day for day in near if day.weekday() < 5)
                if (day - start).days * direction >= 0:
                    yield day


def _is_near(term: str) -> bool:
    return term.endswith("W") and term != LAST_WEEKDAY


def _cron_dates(fields: str, start: date, direction: int) -> Iterator[date]:
    origin = datetime.combine(start, time()) - timedelta(minutes=direction)
    return (midnight.date() for midnight in CronSim(f"0 0 {fields}", origin, reverse=direction < 0))


def _field(terms: Iterable[str]) -> str:
    return ",".join(terms) or "*"
