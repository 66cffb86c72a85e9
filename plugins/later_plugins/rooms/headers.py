"""What a provider reports, read as it arrives: a number, text or bytes, alone or repeated.

Nothing here raises. A value that cannot be read is logged, and gives no readings.
"""

from __future__ import annotations

import logging
import math
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from decimal import Decimal
from numbers import Real
from typing import NamedTuple, TypeVar
from zoneinfo import ZoneInfo

from ..core.durations import DAY, SECOND, milliseconds
from ..core.errors import ConfigurationError
from ..core.regexes import regex
from ..core.text import shown
from ..core.times import WEEKDAY_NUMBERS, instant, looks_like_time
from .definition import MOST, amount

T = TypeVar("T")
log = logging.getLogger("later")

_MAX_TEXT = 1_000
_MOST_VALUES = 32
_MOST_WARNINGS = 100
_LONGEST_BELIEVED = 366 * DAY  # past this it is a placeholder such as 2147483647, or in another unit
_EARLIEST_TIMESTAMP = 10**9  # as seconds to wait, over 31 years
_UNKNOWN = -1
_NUMBER = regex(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d{1,3})?", re.IGNORECASE | re.ASCII)
_THOUSANDS = regex(r"(?<![\d.,:])[1-9]\d{0,2}(?:,\d{3})+(?!,?\d)")
_WEEKDAY = regex(rf"(?:{'|'.join(WEEKDAY_NUMBERS)}),? +(?=.*\d:\d\d)", re.IGNORECASE)
# The names that RFC 5322 fixes, less CST, which servers in China send too.
_MAIL_ZONES = {"EDT": "-04", "EST": "-05", "CDT": "-05", "MDT": "-06", "MST": "-07", "PDT": "-07", "PST": "-08"}
_warned: set[tuple[str, str]] = set()


class Field:
    """One reported value. ``what`` names it in the log, and ``otherwise`` says what happens if it is of no use."""

    def __init__(self, value: object, what: str, otherwise: str) -> None:
        self._value = value
        self._what = what
        self._otherwise = otherwise

    def counts(self) -> list[int | None]:
        """What remains, in thousandths, with ``None`` where the provider says that it does not know."""
        return self._read(_count, "r|remaining")

    def costs(self) -> list[int]:
        return self._read(lambda value: amount(_number(value), "cost"), "cost")

    def waits(self, now: int) -> list[int]:
        """Milliseconds from ``now``."""
        return self._read(lambda value: _wait(value, now), "t|reset", grouped=False)

    def _read(self, read: Callable[[object], T], parameter: str, *, grouped: bool = True) -> list[T]:
        """``parameter`` names the figure in a structured header. A ``grouped`` one may be written like "4,999"."""
        values = self._value if isinstance(self._value, list | tuple) else [self._value]
        try:
            if len(values) > _MOST_VALUES:
                raise ValueError(f"it has more than {_MOST_VALUES} values")
            given = (value for value in values if value is not None)
            return [reading for value in given for reading in _readings(value, read, parameter, grouped)]
        except (ValueError, OverflowError, ConfigurationError) as cause:
            warn_once(self._what, shown(self._value), self._otherwise, cause)
            return []


def warn_once(what: str, value: str, otherwise: str, cause: object) -> None:
    # A provider sends the same form with every reply, with other figures in it.
    kind = (what, re.sub(r"\d+", "0", value))
    if kind not in _warned and len(_warned) < _MOST_WARNINGS:
        _warned.add(kind)
        log.warning("%s cannot use %s, so %s: %s", what, value, otherwise, cause)


class Quota(NamedTuple):
    remaining: int
    reset: int


def tightest(counts: list[int | None], waits: list[int]) -> Quota | None:
    """The lowest count with its reset. Repeated headers are in step if there are as many of one as of the other."""
    if not waits:
        return None
    resets = waits if len(waits) == len(counts) else [max(waits)] * len(counts)
    quotas = [Quota(count, reset) for count, reset in zip(counts, resets, strict=True) if count is not None]
    return min(quotas, key=lambda quota: (quota.remaining, -quota.reset), default=None)


def _readings(value: object, read: Callable[[object], T], parameter: str, grouped: bool) -> list[T]:
    if not isinstance(value, str | bytes | bytearray):
        return [read(value)]
    if len(value) > _MAX_TEXT:
        raise ValueError(f"it has more than {_MAX_TEXT:,} characters")
    text = value if isinstance(value, str) else value.decode(errors="replace")
    # The RateLimit header of the IETF's drafts holds both figures: '"day";r=50;t=30' or "remaining=50, reset=30".
    pieces = re.findall(rf"(?:^|[;,])\s*(?:{parameter})=([^;,]*)", text) or _pieces(text, grouped)
    if not 0 < len(pieces) <= _MOST_VALUES:
        raise ValueError(f"it has more than {_MOST_VALUES} values" if pieces else "it is empty")
    readings = []
    while pieces:
        reading, used = _first(pieces, read)
        readings.append(reading)
        pieces = pieces[used:]
    return readings


def _pieces(text: str, grouped: bool) -> list[str]:
    """The text between commas, which is how a repeated header is joined, without parameters or quotes."""
    text = _THOUSANDS.sub(lambda found: _without_thousands(found[0], grouped), text)
    pieces = (piece.partition(";")[0].strip().strip('"') for piece in re.split(r"[,\n]", text))
    return [piece for piece in pieces if piece]


def _without_thousands(text: str, grouped: bool) -> str:
    groups = text.split(",")
    if any(group.startswith("0") for group in groups):
        return "".join(groups)
    if grouped and len(set(groups)) > 1:
        raise ValueError("its comma could mark thousands or join two values")
    return text


def _first(pieces: list[str], read: Callable[[object], T]) -> tuple[T, int]:
    """The first value, and how many pieces it takes: a date has commas of its own, as has "1 hour, 30 minutes"."""
    least = 2 if pieces[0].lower() in WEEKDAY_NUMBERS else 1
    if _WEEKDAY.match(f"{pieces[0]} 0:00") or looks_like_time(pieces[0]) or re.search(r"\d [a-z]", pieces[0]):
        for size in range(min(len(pieces), 4), least, -1):
            with suppress(ValueError, ConfigurationError):
                return read(", ".join(pieces[:size])), size
    return read(", ".join(pieces[:least])), least


def _number(value: object) -> Decimal:
    if isinstance(value, str) and _NUMBER.fullmatch(value.strip()):
        return Decimal(value)
    if isinstance(value, Real | Decimal) and not isinstance(value, bool) and math.isfinite(value):
        return Decimal(value if isinstance(value, int | Decimal) else f"{float(value):.9f}")
    raise ValueError("it is not a number")


def _count(value: object) -> int | None:
    number = _number(value)
    return None if number == _UNKNOWN else amount(max(Decimal(0), min(number, Decimal(MOST))), "remaining")


def _wait(value: object, now: int) -> int:
    if isinstance(value, str) and (weekday := _WEEKDAY.match(value)):
        wait = _http_date(value[weekday.end() :]) - now
    elif looks_like_time(value):
        wait = instant(value, "time") - now
    elif isinstance(value, timedelta):
        wait = milliseconds(max(value, timedelta()))
    elif isinstance(value, str) and not _NUMBER.fullmatch(value.strip()):
        wait = -milliseconds(value[1:]) if value.startswith("-") else milliseconds(value)
    elif (number := _number(value)) < _EARLIEST_TIMESTAMP:
        wait = math.ceil(number * SECOND)
    else:
        # Seconds, milliseconds, microseconds or nanoseconds: the size tells which.
        wait = math.ceil(number * SECOND / 1_000 ** min((number.adjusted() - 9) // 3, 3)) - now
    if wait > _LONGEST_BELIEVED:
        raise ValueError("it is more than a year away")
    return max(wait, 0)


def _http_date(text: str) -> int:
    """What follows the day of the week. HTTP's oldest forms have a year of two digits, or no zone and mean UTC."""
    text = re.sub(r"^(\d\d?[- ][A-Za-z]{3}[- ])(\d\d) ", lambda m: f"{m[1]}{19 if m[2] >= '70' else 20}{m[2]} ", text)
    text = re.sub(r"(?<=:\d\d )[A-Z]{3}\b", lambda name: _MAIL_ZONES.get(name[0], name[0]), text)
    return instant(text, "date", ZoneInfo("UTC"))
