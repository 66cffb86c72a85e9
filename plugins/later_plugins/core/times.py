"""Points in time as people write them, read as milliseconds since the epoch."""

from __future__ import annotations

import re
from bisect import bisect_left
from datetime import date, datetime, time, timedelta, timezone, tzinfo
from decimal import ROUND_CEILING, Decimal
from zoneinfo import ZoneInfo

from . import zones
from .durations import SECOND
from .errors import ConfigurationError
from .regexes import regex
from .text import shown

MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
WEEKDAYS = ("Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday")
# Any start of a name, from three letters up, stands for it. Sunday is 0, as in cron.
MONTH_NUMBERS = {name[:size].lower(): n for n, name in enumerate(MONTHS, 1) for size in range(3, 10)}
WEEKDAY_NUMBERS = {name[:size].lower(): n for n, name in enumerate(WEEKDAYS) for size in range(3, 10)}
NEEDS_ZONE = 'give timezone="Europe/Paris" or the like, or set a default with configure(timezone=...)'

_EPOCH = datetime(1970, 1, 1)
_MS = timedelta(milliseconds=1)
END = (datetime(2201, 1, 1) - _EPOCH) // _MS  # the first instant out of range
_OUT_OF_RANGE = "is outside the years 1970 to 2200"
_MAX_TEXT = 200
_EXAMPLE = '"2027-03-01 09:00"'

_FLAGS = re.IGNORECASE | re.ASCII
_WEEKDAY = rf"(?:on )?(?:(?P<weekday>{'|'.join(WEEKDAY_NUMBERS)})\b\.?,? ?)?(?:the )?"
_MONTH = rf"(?P<month>{'|'.join(MONTH_NUMBERS)})(?![a-z])\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_DATES = [
    regex(_WEEKDAY + pattern, _FLAGS)
    for pattern in (
        r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)(?!\d)",
        r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)(?=T\d)",
        rf"{_DAY}\.?(?: of)?[-/ ]?{_MONTH},?[-/ ]?(?P<year>\d{{4}})(?!\d)",
        rf"{_MONTH}[-/ ]?{_DAY}(?:, ?|[-/ ])(?P<year>\d{{4}})(?!\d)",
        rf"(?P<year>\d{{4}})[-/ ]{_MONTH}[-/ ]{_DAY}(?![\d:]| ?[ap]\.?m)",
    )
]
_YEAR_LAST = regex(rf"{_WEEKDAY}\d\d?[-/.]\d\d?[-/.]\d", _FLAGS)
_DATE_START = regex(
    rf"{_WEEKDAY}(?:\d+[-/]\d|\d+\.\d+\.\d|\d{{8}}T|(?:\d{{4}}[-/ ]|{_DAY}\.?(?: of)?[-/ ]?)?{_MONTH})", _FLAGS
)
_CLOCK = regex(
    r"(?P<hour>\d\d?)(?:[:.h]?(?P<minute>\d\d)(?::?(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?|h)?"
    r"(?: ?(?P<half>[ap])\.?m\b\.?)?(?: ?(?P<gloss>noon|midday|midnight))?|(?P<word>noon|midday|midnight)",
    _FLAGS,
)
# As ctime and date(1) print it, "Tue Jan 1 12:00:00 UTC 2030", and "5pm on 1 March 2027".
_YEAR_AFTER_CLOCK = regex(
    r"((?:[a-z]+,? )?(?:[a-z]+ \d\d?|\d\d? [a-z]+)) (\d\d?:\d\d\S*(?: [ap]m)?)( \S+)? (\d{4})( \S+)?", _FLAGS
)
_CLOCK_FIRST = regex(
    r"(\d\d?(?::\d\d){1,2}(?: ?[ap]\.?m\.?)?|\d\d? ?[ap]\.?m\.?|noon|midday|midnight)"
    r"( UTC| GMT)?,? (?:on )?(.*?\d{4}\S*)(.*)",
    _FLAGS,
)
# A name after an offset only repeats it: "+02:00[Europe/Paris]", "GMT+0200 (EET)", "+0200 CEST", "+0300 +03".
_ZONE_LABEL = regex(
    r"(?<=\d)(?: ?\[.+\]| ?\(.+\)| [A-Z]{3,5}| [-+]\d+)$|(?<=[CTZ]) ?[\[(](?:UTC|GMT)[\])]$|(?<=Z)\[.+\]$"
)


def instant(value: object, what: str = "at", zone: ZoneInfo | None = None) -> int:
    """Read a datetime, a date or text, rounding up. ``zone`` is for a time that has none of its own."""
    try:
        moment = _moment(value)
        if not 1969 <= moment.year <= 2201:
            raise ValueError(_OUT_OF_RANGE)
        wall = -((_EPOCH - moment.replace(tzinfo=None)) // _MS)
        own = moment.tzinfo
        if isinstance(value, str) and isinstance(own, ZoneInfo):
            ms = reached(wall, own)
        elif (offset := moment.utcoffset()) is not None:
            ms = wall - offset // _MS
        elif zone is None:
            raise ValueError(f"is a wall-clock time with no zone: {NEEDS_ZONE}")
        else:
            ms = max(passes(wall, zone) if moment.fold else (), default=reached(wall, zone))
        if not 0 <= ms < END:
            raise ValueError(_OUT_OF_RANGE)
    except ValueError as cause:
        raise ConfigurationError(f"{what}={shown(value)} {cause}") from None
    return ms


def local_date(value: object, what: str, zone: ZoneInfo | None) -> date:
    """The date of a time in ``zone``. A time with no zone of its own is on the date that it names."""
    moment = to_datetime(instant(value, what, ZoneInfo("UTC")))
    if _moment(value).tzinfo is None:
        return moment.date()
    if zone is None:
        raise ConfigurationError(f"{what}={shown(value)} is on a date that depends on the zone: {NEEDS_ZONE}")
    return moment.astimezone(zone).date()


def looks_like_time(value: object) -> bool:
    """Whether a value that may be a time or a duration is meant as a time."""
    if isinstance(value, str):
        return _DATE_START.match(_date_first(_tidy(value.lstrip()[:_MAX_TEXT]))) is not None
    return isinstance(value, date)


def to_datetime(ms: int) -> datetime:
    """The instant as an aware datetime in UTC."""
    return (_EPOCH + ms * _MS).replace(tzinfo=timezone.utc)


def offset_at(ms: int, zone: tzinfo) -> int:
    """How many milliseconds the zone's clocks are ahead of UTC at an instant."""
    return _offset(to_datetime(ms).astimezone(zone))


def passes(wall: int, zone: ZoneInfo) -> tuple[int, ...]:
    """The instants at which the zone's clocks show ``wall``: none in a gap, two in a repeated hour.

    A wall time is counted like an instant, in milliseconds from a clock's showing 1970-01-01 00:00.
    """
    first, second = _readings(wall, zone)
    return (first,) if first == second else (first, second) if first < second else ()


def reached(wall: int, zone: ZoneInfo) -> int:
    """When the zone's clocks first show ``wall`` or later: a gap's end, a repeated hour's first pass."""
    first, second = _readings(wall, zone)
    if first <= second:
        return first
    around = range(second - second % SECOND, first + SECOND, SECOND)
    return around[bisect_left(around, wall, key=lambda ms: ms + offset_at(ms, zone))]


def read_clock(text: str) -> timedelta:
    """Read a time of day such as ``"17:30"``, ``"5:30pm"`` or ``"noon"``. A ``ValueError`` gives the cause."""
    clock = _CLOCK.fullmatch(text)
    if clock is None:
        raise ValueError(f'has {text!r} where a time such as "09:00" or "5:30pm" should be')
    if clock["word"]:
        return timedelta(hours=0 if clock["word"].lower() == "midnight" else 12)
    if clock["gloss"]:
        meant, figures = read_clock(clock["gloss"]), read_clock(text[: clock.start("gloss")].strip())
        if figures != meant and (clock["half"] or figures != timedelta(hours=12)):
            raise ValueError(f"has {text!r}, which is two different times: give one")
        return meant
    hour, minute, second = (int(clock[part] or 0) for part in ("hour", "minute", "second"))
    if clock["half"]:
        if not 1 <= hour <= 12:
            raise ValueError(f"has no such hour as {hour}: with am or pm, hours run from 1 to 12")
        hour = hour % 12 + (12 if clock["half"].lower() == "p" else 0)
    for name, number, most in (("hour", hour, 23), ("minute", minute, 59), ("second", second, 59)):
        if number > most:
            raise ValueError(f"has no such {name} as {number}: {name}s run from 0 to {most}")
    micros = Decimal(f"0.{clock['fraction'] or 0}e6").to_integral_value(ROUND_CEILING)
    return timedelta(hours=hour, minutes=minute, seconds=second, microseconds=int(micros))


def _offset(moment: datetime) -> int:
    return (moment.utcoffset() or timedelta()) // _MS


def _readings(wall: int, zone: ZoneInfo) -> tuple[int, int]:
    """``wall`` by the offset before a change of the clocks, and by the one after it."""
    moment = (_EPOCH + wall * _MS).replace(tzinfo=zone)
    return wall - _offset(moment), wall - _offset(moment.replace(fold=1))


def _moment(value: object) -> datetime:
    if isinstance(value, datetime):
        return value
    if isinstance(value, date):
        return datetime.combine(value, time())
    if isinstance(value, str):
        return _parse(value.strip())
    if isinstance(value, int | float | Decimal) and not isinstance(value, bool):
        raise ValueError("is a number, which could be a timestamp or a delay: give a datetime, or use delay=")
    if isinstance(value, timedelta):
        raise ValueError("is a duration: give a datetime, or use delay=")
    raise ValueError(f"is not a time: give a datetime, a date or text such as {_EXAMPLE}")


def _tidy(text: str) -> str:
    return re.sub("[\u2010-\u2015\u2212]", "-", " ".join(text.split()))


def _date_first(text: str) -> str:
    if found := _YEAR_AFTER_CLOCK.fullmatch(text):
        return found.expand(r"\1 \4 \2\3\5")
    if found := _CLOCK_FIRST.fullmatch(text):
        return found.expand(r"\3 \1\2\4")
    return text


def _parse(text: str) -> datetime:
    if len(text) > _MAX_TEXT:
        raise ValueError(f"has more than {_MAX_TEXT} characters")
    day, rest = _split_date(_date_first(_tidy(text)))
    if re.match(r" ?-\d", rest):
        raise ValueError('could end in a time of day or in an offset: write "09:00" or "00:00 -09:00" after the date')
    is_iso = rest.startswith(("T", "t"))
    rest = re.sub(r"^(?:[T_:](?=\d)| - |,? ?(?:at |@ ?)?)", "", rest, flags=_FLAGS)
    if clock := _CLOCK.match(rest):
        day, rest = day + read_clock(clock[0]), rest[clock.end() :]
        if not (is_iso and clock["minute"]) and _may_be_span(clock, rest):
            raise ValueError('could end in a span of hours or in an offset: write "09:00" or "09:00 -11:00"')
    rest = re.sub(r"^(?: o'clock\b| hrs\b)?,? ?", "", rest, flags=_FLAGS)
    moment = day.replace(tzinfo=_own_zone(rest))
    if label := _ZONE_LABEL.search(rest):
        _check_label(moment, label[0].strip(" ()[]!").partition("]")[0], rest)
    return moment


def _may_be_span(clock: re.Match[str], rest: str) -> bool:
    """As "9-11", "9am-5" and "09:00-10:00" may. A program that writes an offset there pads it, or gives seconds."""
    end = re.fullmatch(r"-(\d\d?)(?::\d\d)?", rest)
    if end is None or clock["second"]:
        return False
    return bool(clock["half"] or not clock["minute"] or len(end[1]) == 1 or int(end[1]) >= int(clock["hour"]))


def _check_label(moment: datetime, label: str, text: str) -> None:
    """A zone that follows an offset must agree with it. After "Z" it only says where to show the time."""
    offset = zones.read_offset(label)
    if offset is None and re.fullmatch(r"[A-Za-z]+/[\w/+-]+", label) and not text.startswith("Z"):
        offset = moment.astimezone(_own_zone(label)).utcoffset()
    if offset is not None and offset != moment.utcoffset():
        raise ValueError(f"has an offset that is not that of {label!r} at that time: give one of them")


def _split_date(text: str) -> tuple[datetime, str]:
    found = next(filter(None, (pattern.match(text) for pattern in _DATES)), None)
    if found is None:
        if not text:
            raise ValueError("is empty")
        if _YEAR_LAST.match(text):
            raise ValueError(f"could have the day or the month first: start with the year, as in {_EXAMPLE}")
        if re.fullmatch(r"[\d.]+", text):
            raise ValueError(f"is a number, which could be a timestamp or a delay: write {_EXAMPLE}, or use delay=")
        raise ValueError(f"does not start with a full date: write {_EXAMPLE}, or use delay= for a time from now")
    year, month = int(found["year"]), MONTH_NUMBERS.get(found["month"].lower()) or int(found["month"])
    if not 1969 <= year <= 2201:
        raise ValueError(_OUT_OF_RANGE)
    if not 1 <= month <= 12:
        raise ValueError(f"has no such month as {month}: the order is year, month, day")
    try:
        day = datetime(year, month, int(found["day"]))
    except ValueError:
        raise ValueError(f"has no such day as {found['day']} {MONTHS[month - 1]} {year}") from None
    weekday = day.isoweekday() % 7
    if found["weekday"] and WEEKDAY_NUMBERS[found["weekday"].lower()] != weekday:
        raise ValueError(f"says {found['weekday']}, but that date is a {WEEKDAYS[weekday]}")
    return day, text[found.end() :]


def _own_zone(text: str) -> tzinfo | None:
    if not text:
        return None
    offset = zones.read_offset(re.sub(r"^\((.*)\)$", r"\1", _ZONE_LABEL.sub("", text)))
    if offset is not None:
        if abs(offset) >= timedelta(hours=16):
            raise ValueError(f"has no such offset from UTC as {text!r}")
        return timezone(offset)
    # Abbreviations are refused: CST and IST each name several zones, and people write EST in July.
    if name := re.fullmatch(r"(?:in )?[\[(]?([a-z]+/[\w/+ -]+)[\])]?", text, _FLAGS):
        try:
            return zones.zone(name[1])
        except ConfigurationError as error:
            raise ValueError(f"has a bad zone: {error}") from None
    raise ValueError(f'ends in {text!r}, which is not a time, an offset like "-04:00" or a zone like "Europe/Paris"')
