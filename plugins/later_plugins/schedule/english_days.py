"""The dates in an English rule: "mon-fri", "first monday of month", "1 and 15 march"."""

from __future__ import annotations

import re
from typing import NamedTuple

from ..core.regexes import regex
from ..core.text import suggest
from ..core.times import MONTH_NUMBERS, WEEKDAY_NUMBERS, WEEKDAYS
from .days import FIRST_WEEKDAY, LAST_DAY, LAST_WEEKDAY, Days

ORDINALS = ("first", "second", "third", "fourth", "fifth")


class _Word(NamedTuple):
    """A kind is one character, so that the shape of a phrase can be matched as text."""

    kind: str
    value: int = 0


_WORDS = {
    **{word: _Word("w", n) for word, n in WEEKDAY_NUMBERS.items()},
    **{f"{name.lower()}s": _Word("w", n) for n, name in enumerate(WEEKDAYS)},
    "weds": _Word("w", 3),
    **{word: _Word("m", n) for word, n in MONTH_NUMBERS.items()},
    **{word: _Word("o", n) for n, word in enumerate(ORDINALS, 1)},
    **{
        word: _Word(kind)
        for kind, words in {
            "b": "weekday weekdays workday workdays",
            "e": "weekend weekends",
            "l": "last final end",
            "-": "- to through thru until till",
            "D": "day days daily everyday",
            "W": "week weeks weekly",
            "M": "month monthly",
            "S": "months",
            "Q": "quarter quarterly",
            "Y": "year yearly annually",
        }.items()
        for word in words.split()
    },
}
_FILLERS = {
    **dict.fromkeys(["every", "each", "on", "the", "of", "in", "a", "per", ",", "/"], "_"),
    **dict.fromkeys(["and", "&"], "&"),
    "from": "<",
}
_OTHER_WORDS = ["at", "noon", "midnight", "between", "hourly", "hours", "minutes", "seconds"]
_NO_ONE_RULE = 'has days that make no one rule: write "mon, fri", "15th of month" or "last friday of march"'
_UNEVEN = 'has no clear stride: write "every 3 days", "every 2 weeks on friday" (anchor= moves both) or "quarterly"'
_STRIDE = regex(r"\b(?:every|each) (?!1 )([0-9]+) (day|week)s?\b")
_DAY_OR_STRIDE = regex(
    rf"\b(?:every|each) (?:(?!1st)[0-9]+[a-z][a-z] day of|(?:{'|'.join(ORDINALS[1:])}) "
    rf"(?:day of|{'|'.join(MONTH_NUMBERS)}))\b"
)
EXCEPT = r"\b(?:except(?: for)?|excluding|but(?: not)?)\b"


def parse_days(text: str, *, daily: bool = False) -> Days:
    """Read lower-case text from which the times have been taken. A ``ValueError`` gives the cause.

    With ``daily``, those times imply that the rule repeats each day, as they do in "hourly in june".
    """
    text = re.sub(r"\bbetween ((?:the )?\w+) and\b", r"\1 to", " ".join(text.split()))
    text = re.sub(r"\b(?:business|working|work|week) day", "weekday", text).replace("weekend day", "weekend")
    text, *exceptions = re.split(EXCEPT, text, maxsplit=1)
    stride = _STRIDE.search(text)
    if stride:
        before, after = text[: stride.start()], text[stride.end() :]
        if re.search(r"\b(?:every|each)\b", after) or (_words(before) and _words(after)):
            raise ValueError("has days that repeat at different strides: use two rules")
        text = f"{before} {after}"
    days = _dates(text, daily=daily or bool(stride))
    if exceptions:
        days = _without(days, _dates(exceptions[0], daily=True))
    if stride is None:
        return days
    count, in_weeks = int(stride[1]), stride[2] == "week"
    if not (_words(text) or exceptions):
        return days.every(count * 7 if in_weeks else count)
    if in_weeks and _words(text) and days.weekdays and _is_weekly(days) and not days.months:
        return days.every(count)
    raise ValueError(_NO_ONE_RULE)


def _is_weekly(days: Days) -> bool:
    return not days.monthdays and all(map(str.isdigit, days.weekdays))


def _without(days: Days, left_out: Days) -> Days:
    if not (_is_weekly(days) and _is_weekly(left_out) and left_out.weekdays) or left_out.months:
        raise ValueError('can leave out only days of the week, as in "daily except sunday"')
    kept = set(days.weekdays or "0123456") - set(left_out.weekdays)
    if not kept:
        raise ValueError("never fires: it leaves out all of its days")
    return Days.of(days.months, [], kept)


def _dates(text: str, *, daily: bool) -> Days:
    words = _words(text)
    if days := _in_quarter_or_year(words):
        return days
    named, once = "m" in _shape(words), bool(re.search("[MSY]", _shape(words)))
    months, words = _take_months(words)
    shape = _shape(words)
    if not shape and once:
        return Days.of(months, ["1"], [])
    if not shape and named and not daily:
        raise ValueError('could mean one day of that month or all of them: write "june 1" or "daily in june"')
    if shape in ("", "D"):
        return Days.of(months, [], [])
    if shape == "W" and not once:
        return Days.of(months, [], ["0"])
    if re.fullmatch("[DW]?(?:w-w|[wbe])+W?", shape) and not once:
        week = _spread(words, "w", range(7))
        week += [*(range(1, 6) if "b" in shape else ()), *((6, 0) if "e" in shape else ())]
        return Days.of(months, [], [str(day) for day in week])
    if not months and re.fullmatch("[ol]+[wbD].*", shape):
        raise ValueError('could count within the month or across months: add "of month", or give an interval')
    if re.fullmatch("D?(?:[on]-[on]D?|[onl]D?|[ol]+[bw]w*)+", shape) and (months or "n" not in shape):
        return _counted(months, words)
    raise ValueError(_NO_ONE_RULE)


def _in_quarter_or_year(words: list[_Word]) -> Days | None:
    """Days counted from the start or the end of a quarter or a year, which fall in its first or last month."""
    shape = _shape(words)
    step = 12 if "Y" in shape else 3
    counted = [word for word in words if word.kind not in "QY"] or [_Word("o", 1)]
    if re.fullmatch("l[Dwb][QY]", shape):
        return _counted(list(range(step, 13, step)), counted)
    if re.fullmatch("[QY]|o[Dwb][QY]|Qo[Dwb]?", shape) and counted[0].value <= (4 if "w" in shape else 28):
        return _counted(list(range(1, 13, step)), counted)
    return None


def _words(text: str) -> list[_Word]:
    """The words that carry meaning, once it is sure that dropping the others changes nothing."""
    text = re.sub(r"\bevery 1 (day|week)s?\b", r"every \1", text)
    if _DAY_OR_STRIDE.search(text):
        raise ValueError('could mean one day or a stride: write "3rd of month" or "every 3 days"')
    text = re.sub(r"\b([0-9]+) ?months?\b", r"\1 months", text)
    words = [_word(word) for word in re.findall(r"[^\s,&/.-]+|[,&/-]", text)]
    shape = _shape(words)
    if re.match("_*(?:n[DW]|o[MW])", shape):
        raise ValueError(_UNEVEN)
    # Such as "last 3 days", "second last day", "2 mondays a month", "1st of month and friday", "1 may 9", "last month".
    if re.search("n[Dwb]|[onl][onl]|[onl][_&Mm]+[wb]|[on]_*m_*n|l[Mm]", shape):
        raise ValueError(_NO_ONE_RULE)
    shape = shape.replace("_", "")
    if re.search("<(?!D?.D?-)", shape):
        raise ValueError('has "from" with no end, and a rule has no start date: write "from mon to fri"')
    # "And" lists like things. Between others, as in "daily and monday", it joins two rules.
    if "&" in re.sub("(?<=m)&(?=m)|(?<=[wbe])&(?=[wbe])|(?<=[onlDMwb])&(?=[onl])", "", shape.replace("<", "")):
        raise ValueError('has an "and" between things that make no one rule: leave it out, or use two rules')
    return [word for word in words if word.kind not in "_&<"]


def _word(text: str) -> _Word:
    if text in _FILLERS:
        return _Word(_FILLERS[text])
    if text == "once":
        raise ValueError('has "once" with no period: write "once a week", or use defer(at=) for a single time')
    if number := re.fullmatch("([0-9]+)(st|nd|rd|th)?", text):
        return _Word("o" if number[2] else "n", int(number[1]))
    if text in ("other", "alternate", "fortnight", "biweekly", "bimonthly"):
        raise ValueError(_UNEVEN)
    if text in _OTHER_WORDS:
        raise ValueError(f'cannot use {text!r} here: days go with "at 9:00" or with one step, as in "every 90 minutes"')
    if re.fullmatch("[ecmp][sd]?t|[bij]st|[acew]est|[ew]et|aedt", text) and text not in _WORDS:
        raise ValueError(f'has {text.upper()!r}, which may name several zones: write one such as "America/New_York"')
    if text not in _WORDS:
        raise ValueError(f"has the unknown word {text!r}{suggest(text, [*_WORDS, *_FILLERS, *_OTHER_WORDS])}")
    return _WORDS[text]


def _shape(words: list[_Word]) -> str:
    return "".join(word.kind for word in words)


def _take_months(words: list[_Word]) -> tuple[list[int], list[_Word]]:
    """The months, which are all twelve for "month" and none if unmentioned, and the remaining words."""
    shape = _shape(words)
    if found := re.search("M?(?:m-m|m)+", shape):
        rest = words[: found.start()] + words[found.end() :]
        return _spread(words[found.start() : found.end()], "m", range(1, 13)), [w for w in rest if w.kind != "Y"]
    if found := re.search("nS|M", shape):
        step = words[found.start()].value if found[0] == "nS" else 1
        if step not in (1, 2, 3, 4, 6, 12):
            raise ValueError(f"repeats every {step} months, which do not divide a year: name the months")
        return list(range(1, 13, step)), words[: found.start()] + words[found.end() :]
    return [], words


def _spread(words: list[_Word], kind: str, cycle: range) -> list[int]:
    """The values of one kind, with ranges filled in; "fri-mon" goes round."""
    values: list[int] = []
    for place, word in enumerate(words):
        if word.kind == kind:
            values.append(word.value)
        elif word.kind == "-":
            first, last = words[place - 1].value, words[place + 1].value
            values += (cycle[(cycle.index(first) + n) % len(cycle)] for n in range((last - first) % len(cycle)))
    return values


def _counted(months: list[int], words: list[_Word]) -> Days:
    """Days that are counted within a month."""
    monthdays: list[str] = []
    weekdays: list[str] = []
    for phrase in re.finditer("([onl-]+)(w+|b|)", _shape(words)):
        counts = [_Word("o", w.value) if w.kind == "n" else w for w in words[phrase.start(1) : phrase.end(1)]]
        if bad := [word.value for word in counts if word.kind == "o" and not 1 <= word.value <= 31]:
            raise ValueError(f"has no such day of the month as {bad[0]}")
        numbers, last = _spread(counts, "o", range(1, 32)), "l" in phrase[1]
        if not phrase[2]:
            monthdays += [*map(str, numbers), *[LAST_DAY] * last]
        elif phrase[2] == "b":
            if set(numbers) - {1}:
                raise ValueError("counts weekdays, of which only a month's first and last can be named")
            monthdays += [FIRST_WEEKDAY] * bool(numbers) + [LAST_WEEKDAY] * last
        elif max(numbers, default=0) > len(ORDINALS):
            raise ValueError("never fires: a month has at most five of each day of the week")
        else:
            for day in words[phrase.start(2) : phrase.end(2)]:
                weekdays += [*(f"{day.value}#{n}" for n in numbers), *[f"{day.value}L"] * last]
    return Days.of(months, monthdays, weekdays)
