"""Rules in plain English: the times of day are taken out, and what is left names the dates."""

from __future__ import annotations

import re
from datetime import timedelta

from ..core.durations import MINUTE, milliseconds
from ..core.times import MONTH_NUMBERS, read_clock
from .english_days import parse_days
from .patterns import MINUTES_A_DAY, Pattern, on_days

_MARKED = r"(?:\d+(?:[:.]\d+){0,2} ?[ap]\.?m\b\.?|\d+(?:[:.h]\d+){1,2}\b|(?:12 )?(?:noon|midday|midnight)\b)"
# A bare number is an hour, unless what follows makes it a date.
_CLOCK = rf"(?:{_MARKED}|\d+h?\b(?! (?:of|{'|'.join(MONTH_NUMBERS)})\b))"
_AND = r"(?: ?(?:, ?and|,|and|&) ?| )"
_TIMES = re.compile(rf"(?:(?:\bat|@) ?{_CLOCK}|\b{_MARKED})(?:{_AND}(?:at )?{_CLOCK})*")
_STEP = re.compile(
    r"(?:^|\b(?:every|each) )(?:(\d+) ?)?(?:(m|mins?|minutes?)|h|hrs?|hours?)\b|\b(?:hourly|once (?:an|per) hour)\b"
)
_WINDOW = re.compile(
    rf"\b(?:between ({_CLOCK}) and |(?:from |(?={_MARKED}))({_CLOCK}) ?(?:to|until|till|through|-) ?)({_CLOCK})"
)
_PAST = re.compile(rf"\bat :\d\d\b(?:{_AND}:\d\d\b)*")


def parse_english(text: str) -> Pattern:
    """Read a rule that names days or times of day. A ``ValueError`` gives the cause."""
    if re.search(r"\d ?M\b", text):
        raise ValueError('has an "M" that could mean minutes or months: write the word out')
    text = re.sub(r" ?o['\u2019]?clock\b", ":00", text.lower())
    step, text = _take(_STEP, text)
    if step:
        times, text = _stepped(step, text)
    else:
        listed, text = _take(_TIMES, text)
        times = _clocks(re.findall(_CLOCK, listed[0])) if listed else [0]
        if not listed and not re.search(r"\b(?!(?:every|each|on|the|of|in|and|from|once|a|per)\b)\w", text):
            raise ValueError('names no day, time or interval: write "10m" or "weekday at 09:00"')
    if _TIMES.search(text):
        raise ValueError(
            'has times in two places: list them together, as in "mon, fri at 9:00, 17:00", or use two rules'
        )
    if re.search(r"\bat\b", text):
        raise ValueError('has no time such as "09:00" or "5:30pm" after "at"')
    return on_days(parse_days(text), times, fixed=step is None)


def _take(pattern: re.Pattern[str], text: str) -> tuple[re.Match[str] | None, str]:
    return pattern.search(text), pattern.sub(" ", text, count=1)


def _stepped(step: re.Match[str], text: str) -> tuple[list[int], str]:
    """The times for "every 15 minutes from 9:00 to 17:00" or "hourly at :30", and the remaining text."""
    size = milliseconds(f"{step[1] or 1}{'m' if step[2] else 'h'}", "interval", positive=True) // MINUTE
    window, text = _take(_WINDOW, text)
    if window:
        first, last = _clocks([window[1] or window[2], window[3]])
        last = last or MINUTES_A_DAY - 1
        if last <= first:
            raise ValueError('has hours that end before they start: write "from 9:00 to 17:00", within one day')
        return list(range(first, last + 1, size)), text
    if MINUTES_A_DAY % size:
        raise ValueError('has a step that does not divide a day: add hours, as in "from 9:00 to 17:00"')
    past, text = _take(_PAST, text) if size % 60 == 0 else (None, text)
    if _TIMES.search(text):
        raise ValueError('has both a step and a time: write "hourly at :30" or "every 2 hours from 9:00 to 17:00"')
    minutes = [_minute(f"0{minute}") for minute in re.findall(r":\d\d", past[0])] if past else [0]
    return [start + minute for start in range(0, MINUTES_A_DAY, size) for minute in minutes], text


def _clocks(texts: list[str]) -> list[int]:
    minutes = [_minute(text) for text in texts]
    for text, minute in zip(texts, minutes, strict=True):
        # In "2 and 5pm" the "pm" may be meant for both; in "9 and 5pm" it is not.
        if re.fullmatch(r"[1-9][\d:.]*", text) and "p" in texts[-1] and minute + 12 * 60 < minutes[-1]:
            raise ValueError(f"could mean {text}am or {text}pm: say which")
    return minutes


def _minute(text: str) -> int:
    minute, rest = divmod(read_clock(re.sub("^12 (?=noon|mid)", "", text)), timedelta(minutes=1))
    if rest:
        raise ValueError(f"has seconds in {text!r}: times of day are whole minutes")
    return minute
