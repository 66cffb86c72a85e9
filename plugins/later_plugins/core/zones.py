"""Time zones by name."""

from __future__ import annotations

from datetime import timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from .errors import ConfigurationError
from .text import MAX_NAME, shown, suggest


@cache
def _names() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones()}


def zone(value: object) -> ZoneInfo:
    """The IANA zone of that name, whatever its case."""
    if isinstance(value, ZoneInfo):
        return value
    text = str(value) if isinstance(value, str | tzinfo) else shown(value)
    name = "UTC" if value is timezone.utc else text[:MAX_NAME].strip().replace(" ", "_")
    if name.lower() not in _names():
        hint = suggest(name, _names().values()) or '; give an IANA name such as "Europe/Paris"'
        raise ConfigurationError(f"timezone={name!r} is unknown{hint}")
    return ZoneInfo(_names()[name.lower()])
