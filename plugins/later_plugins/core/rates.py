"""Rates as people write them: ``"100/m"``, ``"10 per second"``, ``"5,000/hour"``."""

from __future__ import annotations

import re

from .durations import milliseconds
from .errors import ConfigurationError
from .number_words import in_figures
from .regexes import regex
from .text import shown

_MAX_TEXT = 200
_SCALES = {"": 1, "k": 1_000, "m": 1_000_000}
_THINGS = "time|call|job|task|request|req|token|message|msg|email|point|credit|unit|operation|op|event|item|write|read"
_SYNONYMS = {
    r"^once ": "1 ",
    r"^twice ": "2 ",
    r"(?<=\d) thousand\b": "k",
    r"(?<=\d) million\b": "M",
    r" daily$": "/day",
    r" (hour|week)ly$": r"/\1",
}
_RATE = regex(
    r"(?P<count>-?[\d.][\d.,_]*(?: \d{3}\b)*)(?P<scale>(?:k|(?-i:M))\b)? ?"
    rf"(?:(?:(?:(?:api )?(?:{_THINGS})s?|queries|r) ?)?(?:/ ?|(?:per|every|each|in|an?) )(?P<period>.+)"
    r"|[rqt]p(?P<initial>[smhd])$)",  # as in "500 RPM", "10 qps" and "2M TPM"
    re.IGNORECASE | re.ASCII,
)


def looks_like_rate(text: str) -> bool:
    """Whether text that may be a name or a rate is meant as a rate."""
    return _RATE.match(_plain(text[:_MAX_TEXT])) is not None


def rate(value: object, what: str = "rate") -> tuple[int, int]:
    """How many starts, in how many milliseconds. ``"0.5/s"`` is one in two seconds."""
    from fractions import Fraction

    found = _RATE.fullmatch(_plain(value)) if isinstance(value, str) and len(value) <= _MAX_TEXT else None
    if found is None:
        raise ConfigurationError(f'{what}={shown(value)} is not a rate such as "100/m" or "10 per second"')
    if re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", found["count"]):
        raise ConfigurationError(f"{what}={shown(value)} has a point that could mark decimals or thousands")
    if not re.fullmatch(r"(?:[1-9]\d{0,2}(?:[,_ ]\d{3})+|\d*)(?:\.\d+)?", found["count"]):
        raise ConfigurationError(f'{what}={shown(value)} must start with a count such as "5000", "5,000" or "0.5"')
    count = Fraction(re.sub("[,_ ]", "", found["count"])) * _SCALES[(found["scale"] or "").lower()]
    if not count:
        raise ConfigurationError(f"{what}={shown(value)} must be more than zero")
    unit = found["period"] or found["initial"].lower()
    period = milliseconds(f"1{unit}" if unit.isalpha() else unit, f"{what}={shown(value)}: period", positive=True)
    # Whole starts only, over a period that is cut in proportion, so that no window holds more than the rate allows.
    times = max(int(count), 1)
    return times, -(-period * times // count)


def _plain(text: str) -> str:
    text = " ".join(text.split())
    if " " not in text:  # "100/m", or a name such as "one/two"
        return text
    text = in_figures(text)
    for phrase, meaning in _SYNONYMS.items():
        text = re.sub(phrase, meaning, text, flags=re.IGNORECASE)
    return text
