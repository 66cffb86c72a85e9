"""Time zones by name."""

from __future__ import annotations

import re
from datetime import timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from .errors import ConfigurationError
from .regexes import regex
from .text import MAX_NAME, shown, suggest

_OFFSET = regex(r"(?:UTC|GMT)? ?([-+])(\d\d?)(?::?([0-5]\d))?", re.IGNORECASE | re.ASCII)
_HOUR = timedelta(hours=1)


@cache
def _names() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones()}


def zone(value: object) -> ZoneInfo:
    """The IANA zone of that name, whatever its case, or of an offset in whole hours such as ``"UTC+2"``."""
    if isinstance(value, ZoneInfo):
        return value
    text = (str(value) if isinstance(value, str | tzinfo) else shown(value))[:MAX_NAME].strip()
    name = text.replace(" ", "_")
    # The name of a datetime.timezone is only a label: one called "CET" has no summer time.
    if name.lower() in _names() and not isinstance(value, timezone):
        return ZoneInfo(_names()[name.lower()])
    offset = value.utcoffset(None) if isinstance(value, tzinfo) else read_offset(text)
    if offset is None:
        hint = suggest(name, _names().values()) or '; give an IANA name such as "Europe/Paris"'
        raise ConfigurationError(f"timezone={name!r} is unknown{hint}")
    if offset % _HOUR or not -12 <= offset // _HOUR <= 14:
        raise ConfigurationError(f'timezone={text!r} is an offset with no zone: give a name such as "Asia/Kolkata"')
    return ZoneInfo(f"Etc/GMT{-offset // _HOUR:+}" if offset else "UTC")  # IANA's sign is the reverse of ISO's


def read_offset(text: str) -> timedelta | None:
    """How far ``"Z"``, ``"+02:00"`` or ``"GMT-8"`` is ahead of UTC; ``None`` for other text."""
    if text.upper() in ("Z", "UT", "UTC", "GMT"):
        return timedelta()
    found = _OFFSET.fullmatch(text.replace("\u2212", "-"))
    if found is None:
        return None
    size = timedelta(hours=int(found[2]), minutes=int(found[3] or 0))
    return -size if found[1] == "-" else size
