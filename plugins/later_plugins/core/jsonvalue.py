"""Strict JSON: what goes in comes back equal, or is refused with its path."""

from __future__ import annotations

import json
import math
from collections.abc import Callable

from .errors import SerializationError

MAX_BYTES = 1024 * 1024
MAX_DEPTH = 100
MAX_BITS = 14_000  # Python refuses to read back more than 4,300 digits

_CONTAINERS = (dict, list, tuple)
_encode = json.JSONEncoder(allow_nan=False, separators=(",", ":"), check_circular=False).encode


class Refused(Exception):
    """A part cannot be written. Each container on the way out adds its step to the path."""

    def __init__(self, reason: str) -> None:
        self.reason = reason
        self.path: list[object] = []


class OverLimit(Exception):
    """The value is too large, or else what the argument says."""


def write_plain(value: object, limit: int) -> str:
    _check(value, limit, 0)
    return _encode(value)


def check_depth(depth: int) -> None:
    if depth >= MAX_DEPTH:
        raise OverLimit(f"is nested more than {MAX_DEPTH} levels deep, or contains itself")


def encode(
    value: object, what: str = "value", *, limit: int = MAX_BYTES, write: Callable[[object, int], str] = write_plain
) -> str:
    """Return ASCII JSON of at most ``limit`` bytes. By default tuples become lists, and nothing else changes."""
    try:
        text = write(value, limit)
    except Refused as refusal:
        path = "".join(f"[{step!r}]" for step in reversed(refusal.path))
        raise SerializationError(f"{what}{path} {refusal.reason}") from None
    except OverLimit as over:
        raise SerializationError(f"{what} {over}" if over.args else _too_large(what, limit)) from None
    if len(text) > limit:
        raise SerializationError(_too_large(what, limit))
    return text


def _too_large(what: str, limit: int) -> str:
    return f"{what} is larger than {limit:,} bytes as JSON"


def _check(value: object, budget: int, depth: int) -> int:
    """Walk ``value``, spending at least a byte on each part so that a huge one is refused early."""
    budget -= 1
    if isinstance(value, _CONTAINERS):
        check_depth(depth)
        mapping = isinstance(value, dict)
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            if isinstance(step, str):
                budget -= len(step)
            elif mapping:
                raise Refused(f"has the key {step!r}, and JSON keys must be text")
            kind = type(item)  # the commonest leaves are spared a call
            if kind is str:
                budget -= 1 + len(item)
            elif (kind is int or kind is float) and -1e15 < item < 1e15:
                budget -= 1
            else:
                try:
                    budget = _check(item, budget, depth + 1)
                except Refused as refusal:
                    refusal.path.append(step)
                    raise
            if budget < 0:
                raise OverLimit
    elif isinstance(value, str):
        budget -= len(value)
    elif isinstance(value, float):
        if not math.isfinite(value):
            raise Refused(f"is {value}, which JSON cannot hold")
    elif isinstance(value, int):
        if value.bit_length() > MAX_BITS:
            raise Refused("is an integer of more than 4,200 digits")
        budget -= value.bit_length() // 4
    elif value is not None:
        raise Refused(f"is of type {type(value).__name__}, which is not JSON")
    if budget < 0:
        raise OverLimit
    return budget
