"""Event types, and the patterns that pick them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import lru_cache

from ..core.errors import ConfigurationError
from ..core.text import check_name

Types = str | Iterable[str]

_MOST_PATTERNS = 200


def tidy_name(value: object, what: str) -> str:
    return check_name(value, what).strip()


def check_type(value: object) -> str:
    return _checked(value) if type(value) is str else _checked(check_name(value, "an event's type"))


@lru_cache(maxsize=1_024)
def _checked(text: str) -> str:
    text = tidy_name(text, "an event's type")
    if any(mark in text for mark in "*,\n"):
        raise ConfigurationError(f"the event type {text!r} holds a *, a comma or a line break, which only patterns may")
    return text


def read_types(types: Types) -> str:
    """One pattern a line, in a fixed order. They are given as a list, or as text with commas."""
    given = [types] if isinstance(types, str | Mapping) or not isinstance(types, Iterable) else types
    pieces = (piece for text in given for piece in check_name(text, "types").replace("\n", ",").split(","))
    patterns = {piece.strip() for piece in pieces} - {""}
    if not 0 < len(patterns) <= _MOST_PATTERNS:
        raise ConfigurationError(f'types must hold from 1 to {_MOST_PATTERNS} patterns, such as "order.*"')
    return "*" if "*" in patterns else "\n".join(sorted(patterns))


@lru_cache(maxsize=4_096)
def matches(patterns: str, event_type: str) -> bool:
    """Only ``*`` is special: it stands for any text, dots included."""
    return any(_fits(pattern, event_type) for pattern in patterns.split("\n"))


def _fits(pattern: str, text: str) -> bool:
    if "*" not in pattern:
        return pattern == text
    head, *middle, tail = pattern.split("*")
    position = len(head)
    for piece in middle:
        if (found := text.find(piece, position)) < 0:
            return False
        position = found + len(piece)
    return text.startswith(head) and text.endswith(tail) and len(text) - len(tail) >= position
