"""Numbers that are written out in English, up to 99."""

from __future__ import annotations

import re

from .regexes import regex

_UNITS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_TEENS = ("ten", "eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen")
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_VALUES = {word: n for n, word in enumerate((*_UNITS, *_TEENS), 1)} | {word: n * 10 for n, word in enumerate(_TENS, 2)}
_FLAGS = re.IGNORECASE | re.ASCII
_NUMBER = regex(rf"\b(?:(?:{'|'.join(_TENS)})[- ](?:{'|'.join(_UNITS)})|{'|'.join(_VALUES)})\b", _FLAGS)
_FRACTIONS = {
    r"(?<![.\d])\b(\d+) ([a-z]+) and a half$": r"\1.5 \2",
    r"(?:(?<!half )\ban? |^)([a-z]+) and a half\b": r"1.5 \1",
    r"\b(\d+) and a half\b": r"\1.5",
    r"\b(?:a )?half(?: an |[- ])hour\b": "30 minutes",
    r"\b(?:a )?quarter(?: of an |[- ])hour\b": "15 minutes",
    r"\bhalf a (second|minute|day)\b": r"0.5 \1",
}


def in_figures(text: str) -> str:
    """``"twenty-five minutes"`` becomes ``"25 minutes"``, and ``"half an hour"`` becomes ``"30 minutes"``."""
    text = _NUMBER.sub(lambda found: str(sum(_VALUES[word] for word in re.split("[- ]", found[0].lower()))), text)
    for words, figures in _FRACTIONS.items():
        text = re.sub(words, figures, text, flags=_FLAGS)
    return text
