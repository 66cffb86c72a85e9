"""Five-field cron and its @ names."""

from __future__ import annotations

import re
from datetime import datetime

from cronsim import CronSim, CronSimError

from ..core.text import suggest
from ..core.times import MONTH_NUMBERS, WEEKDAY_NUMBERS
from .days import LAST_DAY, LAST_WEEKDAY, Days
from .patterns import Pattern, on_days

_NAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
_FIELDS = {
    "minute": "0 to 59",
    "hour": "0 to 23",
    "day of the month": "1 to 31, L, LW or one such as 15W",
    "month": "1 to 12 or JAN to DEC",
    "day of the week": "0 to 7 or SUN to SAT",
}
_CYCLES = (range(60), range(24), range(1, 32), range(1, 13), range(7))


def looks_like_cron(text: str) -> bool:
    return text.startswith("@") or "*" in text or bool(re.match(r"(?:[\d,/-]+ ){2}[\d?lw,/-]+(?: |$)", text.lower()))


def parse_cron(text: str) -> Pattern:
    """Read a cron line. A ``ValueError`` gives the cause."""
    text = text.lower()
    if text.startswith("@") and text not in _NAMES:
        raise ValueError(f"is not one of {', '.join(_NAMES)}{suggest(text, _NAMES)}")
    fields = re.sub(" ?, ?", ",", _NAMES.get(text, text)).split()
    if len(fields) != len(_FIELDS):
        raise ValueError(f"has {len(fields)} fields, but cron has five: {', '.join(_FIELDS)}")
    fields = ["*" if field == "?" else field for field in fields]
    starred = [field.startswith("*") for field in fields]
    terms = fields[2].split(",")
    nearest = [term for term in terms if re.fullmatch("(?:0?[1-9]|[12][0-9]|3[01])w", term)]
    fields[2] = ",".join(term for term in terms if term not in nearest)
    minute, hour, month, weekday = (_read(fields[place], place) for place in (0, 1, 3, 4))
    monthdays = _read(fields[2], 2).days if len(nearest) < len(terms) else ()
    special = {CronSim.LAST: LAST_DAY, CronSim.LAST_WEEKDAY: LAST_WEEKDAY}
    days = Days.of(
        month.months,
        {special.get(day, str(day)) for day in monthdays} | {term.lstrip("0").upper() for term in nearest},
        {_weekday_term(day) for day in weekday.weekdays},
        both=starred[2] or starred[4],
    )
    return on_days(days, (h * 60 + m for h in hour.hours for m in minute.minutes), fixed=not any(starred[:2]))


def _read(field: str, place: int) -> CronSim:
    """Read one field by itself, so that an error can name it."""
    names = {3: MONTH_NUMBERS, 4: WEEKDAY_NUMBERS}.get(place, {})
    plain = re.sub("[a-z]+", lambda word: str(names.get(word[0], word[0])), field)
    plain = ",".join(_unwrapped(term, _CYCLES[place]) for term in plain.split(","))
    plain = re.sub(r"\b(\d+)-\1/0*[1-9]\d*\b", r"\1", plain)  # older cronsims run "5-5/2" on to the field's end
    try:
        return CronSim(" ".join(plain if n == place else "*" for n in range(5)), datetime.min)
    except CronSimError:
        name, allowed = list(_FIELDS.items())[place]
        raise ValueError(f"has {field!r} as its {name}: cron takes {allowed}, in lists and ranges") from None


def _unwrapped(term: str, cycle: range) -> str:
    """A range that goes round, such as "22-2" or "FRI-MON", as a list."""
    found = re.fullmatch("([0-9]+)-([0-9]+)(?:/0*([1-9][0-9]*))?", term)
    if found is None:
        return term
    first, last = int(found[1]), int(found[2])
    if cycle == _CYCLES[4] and first == 7 > last:  # Sunday
        return f"0-{term.partition('-')[2]}"
    if first <= last or first not in cycle or last not in cycle:
        return term
    values = [*range(first, cycle.stop), *range(cycle.start, last + 1)]
    return ",".join(map(str, values[:: int(found[3] or 1)]))


def _weekday_term(day: int | tuple[int, int]) -> str:
    if isinstance(day, int):
        return str(day % 7)
    return f"{day[0] % 7}L" if day[1] == CronSim.LAST else f"{day[0] % 7}#{day[1]}"
