"""Tells the ways of writing a rule apart: an interval, cron, English and Celery's objects."""

from __future__ import annotations

import re
from zoneinfo import ZoneInfo

from ..core import zones
from ..core.durations import SECOND, milliseconds
from ..core.errors import ConfigurationError
from ..core.number_words import in_figures
from ..core.regexes import regex
from ..core.text import shown
from .celery_schedules import is_celery_schedule, parse_celery
from .cron import looks_like_cron, parse_cron
from .english import parse_english
from .patterns import Interval, Pattern

MAX_TEXT = 500

_EVERY = regex(r"^(?:@?every|each|once (?:every|an?|per)) ", re.IGNORECASE)
_SHORT_UNIT = r"ms|(?:milli|m)?sec(?:ond)?s?|s|m|min(?:ute)?s?|h|hrs?|hours?"
# "day" and "week" with no number are calendar words: they start at midnight in the rule's zone.
_DURATION = regex(
    rf"(?:an? )?(?:{_SHORT_UNIT})|PT?\d[\d.YMWDTHS]*|-?[\d.]+"
    rf"|(?:-?[\d.][\d.,]* ?(?:{_SHORT_UNIT}|d|days?|w|wks?|weeks?|mo|y|years?)(?:,? and |, ?| )?)+\d*",
    re.IGNORECASE,
)
_ZONE = regex(
    r"^(?:CRON_)?TZ=(\S+) |(?:^| )(?:in )?\(?((?:UTC|GMT)(?: ?[-+]\d[\d:]*)?|\+\d\d:?\d\d|-0\d00"
    r"|(?:Africa|America|Antarctica|Arctic|Asia"
    r"|Atlantic|Australia|Brazil|Canada|Chile|Etc|Europe|Indian|Mexico|Pacific|US)/[\w/+-]+)\)?(?: time)?(?=$|[ ,])",
    re.IGNORECASE,
)


def parse(value: object) -> tuple[Pattern, ZoneInfo | None]:
    """A rule's pattern, and the zone that it names, if any."""
    try:
        if isinstance(value, str):
            pattern, zone = _parse(value.strip())
        elif is_celery_schedule(value):
            pattern, zone = parse_celery(value)
        else:
            pattern, zone = _interval(value), None
        if isinstance(pattern, Interval) and pattern.every < SECOND:
            size = f"{pattern.every}ms" if pattern.every else "zero"
            raise ValueError(f"is an interval of {size}: the shortest is 1s")
    except ConfigurationError:
        raise
    except ValueError as cause:
        raise ConfigurationError(
            f"rule={repr(value[:80]) if isinstance(value, str) else shown(value)} {cause}"
        ) from None
    return pattern, zone


def _parse(text: str) -> tuple[Pattern, ZoneInfo | None]:
    if not text:
        raise ValueError("is empty")
    if len(text) > MAX_TEXT:
        raise ValueError(f"has more than {MAX_TEXT} characters")
    if re.fullmatch("0[0-9]{3}", text):
        raise ValueError('could be a time of day or a number of seconds: write "09:30" or "930s"')
    text = re.sub(r"[\u2010-\u2015\u2212\u2026]|\.{2,}", "-", " ".join(text.split()))
    text = re.sub(r"(?<=:\d\d)Z\b", " UTC", text)
    zone = None
    if named := _ZONE.search(text):
        if named[1] and zones.read_offset(named[1]):
            raise ValueError(f'has TZ={named[1]}, whose sign POSIX reverses: name a zone such as "Europe/Paris"')
        zone, text = zones.zone(named[1] or named[2]), _ZONE.sub("", text, count=1).strip()
    if _DURATION.fullmatch(duration := in_figures(_EVERY.sub("", text))):
        return _interval(duration), zone
    return parse_cron(text) if looks_like_cron(text) else parse_english(text), zone


def _interval(value: object) -> Interval:
    return Interval(milliseconds(value, "rule"))
