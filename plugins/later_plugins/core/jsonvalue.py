"""Strict JSON: what goes in comes back equal, or is refused with its path."""

from __future__ import annotations

import json
import math

from .errors import SerializationError

MAX_BYTES = 1024 * 1024
MAX_DEPTH = 100
MAX_BITS = 14_000  # Python refuses to read back more than 4,300 digits

_CONTAINERS = (dict, list, tuple)
_encode = json.JSONEncoder(allow_nan=False, separators=(",", ":"), check_circular=False).encode


class _Refused(Exception):
    def __init__(self, reason: str) -> None:
        self.reason = reason
        self.path: list[object] = []


class _OverLimit(Exception):
    pass


def encode(value: object, what: str = "value", *, limit: int = MAX_BYTES) -> str:
    """Return ASCII JSON of at most ``limit`` bytes. Tuples become lists; nothing else is converted."""
    try:
        _check(value, limit, 0)
        text = _encode(value)
    except _Refused as refusal:
        path = "".join(f"[{step!r}]" for step in reversed(refusal.path))
        raise SerializationError(f"{what}{path} {refusal.reason}") from None
    except _OverLimit as over:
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
        if depth >= MAX_DEPTH:
            raise _OverLimit(f"is nested more than {MAX_DEPTH} levels deep, or contains itself")
        mapping = isinstance(value, dict)
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            if isinstance(step, str):
                budget -= len(step)
            elif mapping:
                raise _Refused(f"has the key {step!r}, and JSON keys must be text")
            kind = type(item)  # the commonest leaves are spared a call
            if kind is str:
                budget -= 1 + len(item)
            elif (kind is int or kind is float) and -1e15 < item < 1e15:
                budget -= 1
            else:
                try:
                    budget = _check(item, budget, depth + 1)
                except _Refused as refusal:
                    refusal.path.append(step)
                    raise
            if budget < 0:
                raise _OverLimit
    elif isinstance(value, str):
        budget -= len(value)
    elif isinstance(value, float):
        if not math.isfinite(value):
            raise _Refused(f"is {value}, which JSON cannot hold")
    elif isinstance(value, int):
        if value.bit_length() > MAX_BITS:
            raise _Refused("is an integer of more than 4,200 digits")
        budget -= value.bit_length() // 4
    elif value is not None:
        raise _Refused(f"is of type {type(value).__name__}, which is not JSON")
    if budget < 0:
        raise _OverLimit
    return budget
