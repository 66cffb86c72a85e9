"""Rules in plain English: the times of day are taken out, and what is left names the dates."""

from __future__ import annotations

import re
from datetime import timedelta
from itertools import pairwise

from ..core.durations import MINUTE, milliseconds
from ..core.regexes import regex
from ..core.times import MONTH_NUMBERS, read_clock
from .days import Days
from .english_days import EXCEPT, parse_days
from .english_phrases import plain
from .patterns import MINUTES_A_DAY, Pattern, on_days

_WORD = r"(?:noon|midday|midnight)\b"
_MARKED = rf"(?:(?:\d+(?:[:.]\d+){{0,2}} ?[ap]\.?m\b\.?|\d+(?:[:.h]\d+){{1,2}}\b)(?: {_WORD})?|(?:12 ?)?{_WORD})"
# A bare number is an hour, unless what follows makes it a date.
_CLOCK = rf"(?:{_MARKED}|\d+h?\b(?! (?:of|{'|'.join(MONTH_NUMBERS)})\b))"
_AND = r"(?: ?(?:, ?and|,|and|&|(?<=m)/) ?| )"
_TIMES = regex(rf"(?:(?:\bat|@) ?{_CLOCK}|\b{_MARKED})(?:{_AND}(?:at )?{_CLOCK})*")
_STEP = regex(r"(?:^|\b(?:every|each) )(?:(\d+) ?)?(?:(m|mins?|minutes?)|h|hrs?|hours?)\b|\bhourly\b")
_HOW_OFTEN = regex(
    r"\b(once|twice|\d+(?= times))(?: times)? (?:a |per |every |each )?(da[yi]|week|month|year)(?:ly)?\b"
)
_HOURS = rf"\b(?:between ({_CLOCK}) and |(?:from |(?={_MARKED}))({_CLOCK}) ?(?:to|until|till|through|-) ?)({_CLOCK})"
_WINDOW = regex(_HOURS)
_ONLY_PERIODS = regex(
    r"(?:\W|\b(?:every|each|of|the|in|a|from|to|and|\d+ months|(?:week|month|quarter|year|annual)(?:ly)?"
    rf"|{'|'.join(MONTH_NUMBERS)})\b)*"
)
_PAST = regex(rf"\bat :\d\d\b(?:{_AND}:\d\d\b)*")
_PART_OF_DAY = regex(r"(?:\b(?:in the|at) )?\b(morning|afternoon|evening|night)(?:s|ly)?\b")
# The hours that each can mean. The night's run on into the next day.
_HOURS_OF = {"morning": range(12), "afternoon": range(12, 19), "evening": range(16, 24), "night": range(18, 30)}


def parse_english(text: str) -> Pattern:
    """Read a rule that names days or times of day. A ``ValueError`` gives the cause."""
    if re.search(r"\d ?M\b", text):
        raise ValueError('has an "M" that could mean minutes or months: write the word out')
    text = plain(text.lower())
    if re.match(r"in (?:an?|\d+) (?:min|hour|day|week|month|quarter|year)", text):
        raise ValueError('is a time from now, which does not repeat: write "every ...", or use defer(delay=)')
    if often := _HOW_OFTEN.search(text):
        text = _HOW_OFTEN.sub(f"every {often[2].replace('dai', 'day')}", text, count=1)
    if re.search(rf"{EXCEPT}(?: at\b| {_MARKED})", text) or (
        _STEP.search(text) and re.search(rf"{EXCEPT}.*{_HOURS}", text)
    ):
        raise ValueError('has times after "except", which can leave out only days of the week: give the times first')
    if re.search(r"\bon (?:the )?\d\d?\.\d", text):
        raise ValueError('could have a date or a time after "on": write "on 15 march" or "at 15:03"')
    step, text = _take(_STEP, text)
    part = listed = None
    if step:
        times, text = _stepped(step, text)
    else:
        part, text = _take(_PART_OF_DAY, text)
        listed, text = _take(_TIMES, " ".join(text.split()))
        if part and not listed:
            raise ValueError(f'does not say when in the {part[1]}: add a time, as in "at 9:00"')
        times = _listed(listed[0], part[1] if part else None) if listed else [0]
        if not listed and not re.search(r"\b(?!(?:every|each|on|the|of|in|and|from|once|a|per)\b)\w", text):
            raise ValueError('names no day, time or interval: write "10m" or "weekday at 09:00"')
    if _TIMES.search(text):
        raise ValueError(
            'has times in two places: list them together, as in "mon, fri at 9:00, 17:00", or use two rules'
        )
    if re.search(r"\bat\b", text):
        raise ValueError('has no time such as "09:00" or "5:30pm" after "at"')
    if step and _ONLY_PERIODS.fullmatch(text) and re.search("week|month|quarter|year|annual", text):
        raise ValueError('does not say on which days: name them, as in "hourly on sunday", or leave the period out')
    days = parse_days(text, daily=bool(step or (listed and re.match(r"\W*(?:in|from|between)\b", text))))
    if often:
        _check_count(often, days, len(set(times)))
    if part and part[1] == "night" and min(times) < 12 * 60 and days != parse_days("daily"):
        raise ValueError('has a time of night that could be on the day named or the next: leave out "night"')
    return on_days(days, times, fixed=step is None)


def _check_count(often: re.Match[str], days: Days, times: int) -> None:
    """A rule that says "twice a week" must also say when, and agree with itself."""
    in_month = len(days.monthdays) + len(days.weekdays)
    dates = {"week": len(days.weekdays), "month": in_month, "year": in_month * len(days.months)}.get(often[2], 1)
    if dates * times != int({"once": 1, "twice": 2}.get(often[1], often[1])):
        raise ValueError(f'says {often[0]!r}, and must name that many times, as in "twice a day at 9:00 and 17:00"')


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


def _listed(text: str, part_of_day: str | None) -> list[int]:
    found = list(re.finditer(_CLOCK, text))
    for first, second in pairwise(found):
        # "9 15" may be one time, and so may "noon 12:00".
        if text[first.end() : second.start()] == " " and not all(re.search(r"\d\D", t[0]) for t in (first, second)):
            raise ValueError(
                f'has {text[first.start() : second.end()]!r}: write one time as "9:15", and two with "and"'
            )
    texts = [clock[0] for clock in found]
    if part_of_day and len(texts) > 1:
        raise ValueError(f'has several times, of which "{part_of_day}" may be meant for one: use am and pm')
    return [_in_part_of_day(texts[0], part_of_day)] if part_of_day else _clocks(texts)


def _in_part_of_day(text: str, part: str) -> int:
    minute = _minute(text)
    either_half = re.fullmatch(r"(?:0?[1-9]|1[0-2])(?:[:.]\d\d)?", text)
    for meant in (minute, (minute + 12 * 60) % MINUTES_A_DAY) if either_half else (minute,):
        if meant // 60 in (hour % 24 for hour in _HOURS_OF[part]):
            return meant
    raise ValueError(f"has {text!r}, which is not in the {part}")


def _clocks(texts: list[str]) -> list[int]:
    minutes = [_minute(text) for text in texts]
    for text, minute in zip(texts, minutes, strict=True):
        # In "2 and 5pm" the "pm" may be meant for both; in "9 and 5pm" it is not.
        if re.fullmatch(r"[1-9][\d:.]*", text) and "p" in texts[-1] and minute + 12 * 60 < minutes[-1]:
            raise ValueError(f"could mean {text}am or {text}pm: say which")
    for (earlier, first), (text, second) in pairwise(zip(texts, minutes, strict=True)):
        # The 5 of "9am and 5" or "9 and 5" is hardly before dawn.
        by_halves = re.search("[mn]", earlier) or first < 13 * 60
        if by_halves and re.fullmatch(r"[1-9][\d:.]*", text) and second < min(first, 12 * 60):
            raise ValueError(f"could mean {text}am or {text}pm: say which")
    return minutes


def _minute(text: str) -> int:
    minute, rest = divmod(read_clock(text), timedelta(minutes=1))
    if rest:
        raise ValueError(f"has seconds in {text!r}: times of day are whole minutes")
    return minute
