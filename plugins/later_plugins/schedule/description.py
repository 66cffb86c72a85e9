"""A rule's pattern in English."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from itertools import groupby, pairwise

from ..core.durations import DAY, HOUR, MINUTE, SECOND
from ..core.times import MONTHS, WEEKDAYS, to_datetime
from .days import EPOCH, FIRST_WEEKDAY, LAST_DAY, LAST_WEEKDAY, Days
from .english_days import ORDINALS
from .patterns import MINUTES_A_DAY, Calendar, Interval, Pattern

_UNITS = {"day": DAY, "hour": HOUR, "minute": MINUTE, "second": SECOND, "millisecond": 1}
_SPECIAL = {LAST_DAY: "last day", FIRST_WEEKDAY: "first weekday", LAST_WEEKDAY: "last weekday"}


def describe(pattern: Pattern) -> str:
    if isinstance(pattern, Interval):
        start = to_datetime(pattern.offset).replace(tzinfo=None)
        return _every(pattern.every) + (f", counted from {start} UTC" if pattern.offset else "")
    days = _days(pattern.days)
    counted = f", counted from {next(pattern.days.walk(EPOCH, 1))}" if pattern.days.phase else ""
    if pattern.fixed or len(pattern.times) == 1:
        return f"{days} at {_join(map(_clock, pattern.times))}{counted}"
    return _steps(pattern) + ("" if pattern.days == Days() else f", {days}{counted}")


def _every(ms: int) -> str:
    parts = []
    for unit, size in _UNITS.items():
        count, ms = divmod(ms, size)
        if count:
            parts.append(f"{count} {unit}{'s' * (count > 1)}")
    text = " ".join(parts)
    # "every day" would be the calendar's day, which is not always 24 hours.
    return "every " + {"1 day": "24 hours", "1 hour": "hour", "1 minute": "minute", "1 second": "second"}.get(
        text, text
    )


def _steps(pattern: Calendar) -> str:
    times = pattern.times
    gaps = {later - earlier for earlier, later in pairwise(times)}
    step = min(gaps)
    whole_day = step * len(times) == MINUTES_A_DAY
    if len(gaps) == 1 and not (whole_day and step == 60):
        window = "" if whole_day and times[0] == 0 else f" from {_clock(times[0])} to {_clock(times[-1])}"
        return _every(step * MINUTE) + window
    phrases = []
    for hours, minutes in pattern.by_hour():
        past = _join(f":{minute:02}" for minute in minutes)
        phrases.append(
            f"every hour at {past}" if len(hours) == 24 else f"at {past} in hours {_join(_runs(hours, str))}"
        )
    return "; ".join(phrases)


def _days(days: Days) -> str:
    months = _join(_runs(days.months, lambda month: MONTHS[month - 1]))
    dates = _runs([int(term) for term in days.monthdays if term.isdigit()], _nth)
    dates += [
        _SPECIAL.get(term) or f"weekday nearest the {_nth(int(term[:-1]))}"
        for term in days.monthdays
        if not term.isdigit()
    ]
    counted = [
        f"{'last' if term[1] == 'L' else ORDINALS[int(term[2]) - 1]} {WEEKDAYS[int(term[0])]}"
        for term in days.weekdays
        if not term.isdigit()
    ]
    week = _runs([int(term) or 7 for term in days.weekdays if term.isdigit()], lambda day: WEEKDAYS[day % 7])
    if days.stride > 1:
        return f"every {days.stride} weeks on {_join(week)}" if week else f"every {days.stride} days"
    if days.both:
        either = " or ".join([*(f"a {name}" for name in week), *(f"the {name}" for name in counted)])
        return f"on the {_join(dates)} of {months or 'every month'}, if that is {either},"
    phrases = []
    if dates or counted:
        # "the 1st and first Monday" would read as two counts of Mondays.
        dates = [f"{_join(dates)} day"] if counted and dates and dates[-1][0].isdigit() else dates
        phrases.append(f"on the {_join(dates + counted)} of {months or 'every month'}")
    if week or not phrases:
        name = {"Monday to Friday": "weekday", "": "day"}.get(_join(week), _join(week))
        phrases.append(f"every {name}" + (f" in {months}" if months else ""))
    return " and ".join(phrases)


def _runs(numbers: Sequence[int], name: Callable[[int], str]) -> list[str]:
    """Names for rising numbers, with three or more in a row as one range."""
    names = []
    for _, pairs in groupby(enumerate(numbers), key=lambda pair: pair[1] - pair[0]):
        run = [name(number) for _, number in pairs]
        names += [f"{run[0]} to {run[-1]}"] if len(run) > 2 else run
    return names


def _join(names: Iterable[str]) -> str:
    *most, last = list(names) or [""]
    return f"{', '.join(most)} and {last}" if most else last


def _nth(day: int) -> str:
    return f"{day}{'th' if 10 < day < 14 else {1: 'st', 2: 'nd', 3: 'rd'}.get(day % 10, 'th')}"


def _clock(minute: int) -> str:
    return f"{minute // 60:02}:{minute % 60:02}"
