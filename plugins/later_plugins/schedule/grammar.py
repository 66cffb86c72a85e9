"""Tells the three ways of writing a rule apart: an interval, cron and English."""

from __future__ import annotations

import re
from zoneinfo import ZoneInfo

from ..core import zones
from ..core.durations import SECOND, milliseconds
from ..core.errors import ConfigurationError
from .cron import looks_like_cron, parse_cron
from .english import parse_english
from .patterns import Interval, Pattern

MAX_TEXT = 500

_EVERY = re.compile(r"^(?:@?every|each|once (?:every|an?|per)) ", re.IGNORECASE)
_SHORT_UNIT = r"ms|(?:milli|m)?sec(?:ond)?s?|s|m|min(?:ute)?s?|h|hrs?|hours?"
# "day" and "week" with no number are calendar words: they start at midnight in the rule's zone.
_DURATION = re.compile(
    rf"(?:an? |one )?(?:{_SHORT_UNIT})|PT?\d[\d.YMWDTHS]*|-?[\d.]+"
    rf"|(?:-?[\d.][\d.,]* ?(?:{_SHORT_UNIT}|d|days?|w|wks?|weeks?|mo|y|years?)(?:,? and |, ?| )?)+\d*",
    re.IGNORECASE,
)
_ZONE = re.compile(
    r"^(?:CRON_)?TZ=(\S+) | (?:in )?\(?(UTC|GMT|(?:Africa|America|Antarctica|Arctic|Asia|Atlantic|Australia|Brazil"
    r"|Canada|Chile|Etc|Europe|Indian|Mexico|Pacific|US)/[\w/+-]+)\)?$",
    re.IGNORECASE,
)


def parse(value: object) -> tuple[Pattern, ZoneInfo | None]:
    """A rule's pattern, and the zone that its text names, if any."""
    if not isinstance(value, str):
        return _interval(value), None
    try:
        return _parse(value.strip())
    except ConfigurationError:
        raise
    except ValueError as cause:
        raise ConfigurationError(f"rule={value[:80]!r} {cause}") from None


def _parse(text: str) -> tuple[Pattern, ZoneInfo | None]:
    if not text:
        raise ValueError("is empty")
    if len(text) > MAX_TEXT:
        raise ValueError(f"has more than {MAX_TEXT} characters")
    text = re.sub("[\u2010-\u2015\u2212]", "-", " ".join(text.split()))
    zone = None
    if named := _ZONE.search(text):
        zone, text = zones.zone(named[1] or named[2]), _ZONE.sub("", text, count=1)
    if _DURATION.fullmatch(duration := _EVERY.sub("", text)):
        return _interval(duration), zone
    return parse_cron(text) if looks_like_cron(text) else parse_english(text), zone


def _interval(value: object) -> Interval:
    every = milliseconds(value, "rule")
    if every < SECOND:
        size = f"{every}ms" if every else "zero"
        raise ConfigurationError(f"rule={value!r} is an interval of {size}: the shortest is 1s")
    return Interval(every)
