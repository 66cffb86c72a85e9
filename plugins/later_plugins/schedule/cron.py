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
    "day of the month": "1 to 31, L or LW",
    "month": "1 to 12 or JAN to DEC",
    "day of the week": "0 to 7 or SUN to SAT",
}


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
    minute, hour, monthday, month, weekday = (_read(field, place) for place, field in enumerate(fields))
    starred = [field.startswith("*") for field in fields]
    special = {CronSim.LAST: LAST_DAY, CronSim.LAST_WEEKDAY: LAST_WEEKDAY}
    days = Days.of(
        month.months,
        {special.get(day, str(day)) for day in monthday.days},
        {_weekday_term(day) for day in weekday.weekdays},
        both=starred[2] or starred[4],
    )
    return on_days(days, (h * 60 + m for h in hour.hours for m in minute.minutes), fixed=not any(starred[:2]))


def _read(field: str, place: int) -> CronSim:
    """Read one field by itself, so that an error can name it."""
    names = {3: MONTH_NUMBERS, 4: WEEKDAY_NUMBERS}.get(place, {})
    plain = re.sub("[a-z]+", lambda word: str(names.get(word[0], word[0])), field)
    if place == 4:
        plain = re.sub(r"\b([1-6])-0\b", r"\1-7", plain)  # SAT-SUN
    plain = re.sub(r"\b(\d+)-\1/0*[1-9]\d*\b", r"\1", plain)  # older cronsims run "5-5/2" on to the field's end
    try:
        return CronSim(" ".join(plain if n == place else "*" for n in range(5)), datetime.min)
    except CronSimError:
        name, allowed = list(_FIELDS.items())[place]
        raise ValueError(f"has {field!r} as its {name}: cron takes {allowed}, in lists and rising ranges") from None


def _weekday_term(day: int | tuple[int, int]) -> str:
    if isinstance(day, int):
        return str(day % 7)
    return f"{day[0] % 7}L" if day[1] == CronSim.LAST else f"{day[0] % 7}#{day[1]}"
