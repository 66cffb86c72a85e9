"""Rewrites the ways of saying a thing as the one way that the English grammar reads."""

from __future__ import annotations

import re

from ..core.number_words import in_figures

_HOUR = "one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve"
_UNIT = "one|two|three|four|five|six|seven|eight|nine"
_MINUTE = rf"oh[- ](?:{_UNIT})|ten|eleven|twelve|[a-z]+teen|(?:twenty|thirty|forty|fifty)(?:[- ](?:{_UNIT}))?"
_NTH = (
    *("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth", "eleventh"),
    *("twelfth", "thirteenth", "fourteenth", "fifteenth", "sixteenth", "seventeenth", "eighteenth", "nineteenth"),
    "twentieth",
)
_NTH_NUMBERS = {word: n for n, word in enumerate(_NTH, 1)} | {"thirtieth": 30}
_NTH_PHRASE = rf"\b(?:(twenty|thirty)[- ]({'|'.join(_NTH[:9])})|({'|'.join(_NTH[5:])}|thirtieth))\b"
_MINUTES = r"\d\d?(?:(?:, ?| and |, and )\d\d?)*"

_SYNONYMS = {
    r"(?<=[a-z]):(?= )|;": ",",
    r"(?<=[a-z]) ?\+ ?(?=[a-z])": " and ",
    r"(?<=day)['\u2019]s\b": "s",
    r"\bm ?- ?f\b": "mon-fri",
    r"\bweek-(day|end)": r"week\1",
    r"\bweeknights?\b": "weekday night",
    r"\b(?:in|during) the months? of\b": "in",
    r"\b(every other|alternate) (morning|afternoon|evening|night)s?\b": r"\1 day \2",
    r"\bminutely\b": "every minute",
    r"\bonce (?:an?|per) (?=hour|minute|quarter)": "every ",
    r"\bonce (?=(?:every|each) (?!(?:day|week|month|year)\b)|hourly|quarterly|annually)": "",
    r"\b(?:semi-?annually|half[- ]yearly|every half[- ]year)\b": "every 6 months",
    r"\b(month|quarter|year)[- ]end\b": r"last day of \1",
    r"\b(?:at )?(?:the )?end of\b": "last day of",
    r"\b(?:at )?(?:the )?(?:start|beginning) of(?= (?:the |every |each )?(?:month|quarter|year))": "first day of",
    r"\b(every|each) day of the (?:week|year)\b": r"\1 day",
    r"\bpast (?:noon|midday)\b": "past 12pm",
    r"\bpast midnight\b": "past 12am",
}


def plain(text: str) -> str:
    """Takes and gives lower-case text with single spaces."""
    for phrase, meaning in _SYNONYMS.items():
        text = re.sub(phrase, meaning, text)
    text = re.sub(_NTH_PHRASE, _nth, text)
    text = re.sub(rf"\b({_HOUR})[- ]({_MINUTE})\b", _spoken_clock, text)
    text = re.sub(r"\bon the half[- ]hour\b", "at :30", text)
    text = re.sub(
        r"\b(?:at the top of (?:the|every|each) hour|(?:(?:every hour|hourly) )?on the hour)\b", "at :00", text
    )
    text = re.sub(r"\b(half|quarter)[- ]hourly\b", r"every \1 hour", text)
    text = re.sub(r" ?o['\u2019]?clock\b", ":00", in_figures(text))
    text = re.sub(r"\bhalf past\b", "30 past", text)
    text = re.sub(r"\b(?:a )?quarter (past|after)\b", "15 past", text)
    text = re.sub(r"\b(?:a )?quarter to ([2-9]|1[01])\b(?![:.]\d)", lambda to: f"{int(to[1]) - 1}:45", text)
    text = re.sub(
        r"(?<!every )\b(\d\d?)(?: min(?:ute)?s?)? past (\d\d?)(?![\d:.])", lambda at: f"{at[2]}:{at[1]:0>2}", text
    )
    text = re.sub(rf"\b(?:at|on)(?: the)? min(?:ute)?s? ({_MINUTES})\b(?: (?:past|of)\b(?: the hour)?)?", _past, text)
    text = re.sub(
        rf"(?:\bat )?(?<!every )\b({_MINUTES})(?: min(?:ute)?s?)? (?:past|after(?= the hour))(?: the hour)?",
        _past,
        text,
    )
    if re.search(r"\bat :\d", text) and not re.search(r"\b(?:hour|hr|min)|\d ?[hm]\b", text):
        text = f"hourly {text}"
    text = re.sub(r"\b(?:fortnightly|(?:every|each|once a) fortnight)\b", "every 2 weeks", text)
    text = re.sub(r"\b(?:every other|(?:on )?alternate) (minute|hour|day|week|month)s?\b", r"every 2 \1s", text)
    return re.sub(
        r"\b(?:every other|(?:on )?alternate) (?=mon|tue|wed|thu|fri|sat|sun|weekend)", "every 2 weeks ", text
    )


def _nth(found: re.Match[str]) -> str:
    return f"{int(in_figures(found[1] or '0')) + _NTH_NUMBERS[found[2] or found[3]]}th"


def _spoken_clock(found: re.Match[str]) -> str:
    return f"{in_figures(found[1])}:{in_figures(re.sub('^oh.', '', found[2])):0>2}"


def _past(found: re.Match[str]) -> str:
    return "at " + ", ".join(f":{minute:0>2}" for minute in re.findall(r"\d+", found[1]))
