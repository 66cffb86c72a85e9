"""Durations as people write them, read as whole milliseconds."""

from __future__ import annotations

import math
import re
from datetime import timedelta
from decimal import Decimal

from .errors import ConfigurationError
from .number_words import in_figures
from .regexes import regex
from .text import shown, suggest

Duration = float | str | timedelta

SECOND = 1_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
LONGEST = 100 * 365 * DAY
_MAX_TEXT = 200

_UNITS = {
    spelling: size
    for size, spellings in {
        1: "ms msec msecs millis millisecond milliseconds",
        SECOND: "s sec secs second seconds",
        MINUTE: "m min mins minute minutes",
        HOUR: "h hr hrs hour hours",
        DAY: "d day days",
        7 * DAY: "w wk wks week weeks",
        14 * DAY: "fortnight fortnights",
    }.items()
    for spelling in spellings.split()
}
_FINE_UNITS = {
    **dict.fromkeys(["ns", "nanosecond", "nanoseconds"], Decimal("1e-6")),
    **dict.fromkeys(["us", "\u00b5s", "\u03bcs", "microsecond", "microseconds"], Decimal("1e-3")),
}
_VARYING = {
    **dict.fromkeys(["mo", "mos", "mon", "month", "months"], "months"),
    **dict.fromkeys(["y", "yr", "yrs", "year", "years"], "years"),
}
_NUMBER = r"[0-9]+(?:\.[0-9]*)?|\.[0-9]+"
_PADDING = r"^(?:in |after |\+)|(?<=[a-z])(?:\.(?= |$)|\(s\))| from now$|(?<=\d)-(?=[a-z]{3})"
_PART = regex(rf"({_NUMBER})?\s*([^\W\d_]+)?[\s,]*(?:and\b\s*)?", re.IGNORECASE)
_TIMEDELTA = regex(r"(?:(\d+) days?,? )?(\d+):([0-5]\d):([0-5]\d(?:\.\d+)?)", re.ASCII)
_ISO = regex(r"P(?=[\dT])([\d.YMWD]*)(?:T([\d.HMS]+))?", re.IGNORECASE)


def milliseconds(value: object, what: str = "duration", *, positive: bool = False) -> int:
    """Read seconds, a ``timedelta`` or text such as ``"1h 30m"``. Errors name ``what`` and the cause."""
    try:
        amount = _amount(value)
        if amount < 0:
            raise ValueError("is negative")
        if amount > LONGEST:
            raise ValueError("is longer than 100 years")
        if positive and amount == 0:
            raise ValueError("must be more than zero")
    except ValueError as cause:
        raise ConfigurationError(f"{what}={shown(value)} {cause}") from None
    return math.ceil(amount)


def seconds(value: object, what: str = "timeout") -> float | None:
    """Read an optional duration for a wait."""
    return None if value is None else milliseconds(value, what) / SECOND


def describe(ms: float) -> str:
    """Write a duration the way ``milliseconds`` reads it: ``90_000`` is ``"1m 30s"``."""
    rest, parts = round(ms), []
    for unit in ("d", "h", "m", "s", "ms"):
        count, rest = divmod(rest, _UNITS[unit])
        if count:
            parts.append(f"{count}{unit}")
    return " ".join(parts) or "0s"


def _amount(value: object) -> Decimal:
    if isinstance(value, timedelta):
        return Decimal(value // timedelta(microseconds=1)) / 1_000
    if isinstance(value, str):
        return _parse(value.strip())
    if isinstance(value, bool) or not isinstance(value, int | float | Decimal):
        raise ValueError('is not a duration: give seconds, a timedelta or text such as "10m"')
    if isinstance(value, int):
        value = max(-LONGEST, min(value, LONGEST))  # a huge one is slow to convert, and as wrong as this
    # Nine places drop the binary noise that would round 0.1 + 0.2 seconds up to 301 ms.
    number = Decimal(f"{value:.9f}") if isinstance(value, float) else Decimal(value)
    if number.is_nan():
        raise ValueError("is not a number")
    return max(Decimal(-LONGEST), min(number, Decimal(LONGEST))) * SECOND


def _parse(text: str) -> Decimal:
    if plain := re.fullmatch("([0-9]{1,9})(ms|s|m|h|d)", text):  # the patterns below take milliseconds to compile
        return Decimal(int(plain[1]) * _UNITS[plain[2]])
    if not text:
        raise ValueError("is empty")
    if len(text) > _MAX_TEXT:
        raise ValueError(f"has more than {_MAX_TEXT} characters")
    if text.startswith("-"):
        raise ValueError("is negative")
    text = re.sub(_PADDING, "", " ".join(text.split()), flags=re.IGNORECASE)
    if re.fullmatch(_NUMBER, text):
        return Decimal(text) * SECOND
    if text.lower() in ("nan", "inf", "infinity"):
        raise ValueError("is not a number")
    if clock := _TIMEDELTA.fullmatch(text):
        return _sum_parts("{}d {}h {}m {}s".format(*clock.groups("0")))
    text = in_figures(text)
    if re.search(r"\d:\d", text):
        raise ValueError('could start with hours or minutes: write "1h 30m" or "1m 30s"')
    if re.search(r"\d,\d", text):
        raise ValueError('has a comma that could mark decimals or thousands: write "1.5s" or "1500s"')
    if iso := _ISO.fullmatch(text):
        days = re.sub(r"(?<![\d.])0+[ym]", "", iso[1].lower())  # some programs write every field
        return _sum_parts(days.replace("m", "mo") + (iso[2] or "").lower())
    if re.search(r"[a-z]\.\d", text, re.IGNORECASE):
        raise ValueError('has a point that could part two units or start a fraction: write "5m 30s" or "5m 0.3s"')
    return _sum_parts(re.sub(r"^an? (?=[a-z]{3})|^(?=[a-z]{3,}$)", "1 ", text, flags=re.IGNORECASE))


def _sum_parts(text: str) -> Decimal:
    counts: dict[int | Decimal, Decimal] = {}
    position = 0
    while position < len(text):
        part = _PART.match(text, position)
        if part is None or not (part[1] or part[2]):
            raise ValueError(f"cannot be read from {text[position:]!r} on")
        number, word = part.groups()
        if word is None:
            raise ValueError(f"has no unit on {number}")
        if word.lower() in _VARYING:
            raise ValueError(f"has no fixed length, since {_VARYING[word.lower()]} vary: give days, or use a rule")
        size = _UNITS.get(word.lower()) or _FINE_UNITS.get(word.lower())
        if size is None:
            raise ValueError(f"has the unknown word {word!r}{suggest(word, _UNITS)}")
        if number is None:
            raise ValueError(f"has no number before {word!r}")
        if word == "M" and HOUR not in counts:
            raise ValueError(f'is ambiguous, minutes or months: write "{number}m" for minutes')
        if size in counts:
            raise ValueError(f"gives the unit {word!r} twice")
        counts[size] = Decimal(number)
        position = part.end()
    if not counts:
        raise ValueError("has no number")
    return sum((size * count for size, count in counts.items()), Decimal())
