"""Short digests of values that every process works out alike."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping, Set
from dataclasses import is_dataclass
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from pathlib import PurePath
from uuid import UUID

_PRINTABLE = (type(None), int, float, bytes, Decimal, UUID, PurePath, date, time, timedelta)
_DEEPEST = 100


class Unstable(Exception):
    """Names the type of a value that has no lasting text."""


def fingerprint(value: object, *, strict: bool) -> str:
    """Unless ``strict``, a value with no lasting text counts by its type alone."""
    return hashlib.blake2s(_text(value, strict, _DEEPEST).encode(), digest_size=6).hexdigest()


def _text(value: object, strict: bool, depth: int) -> str:
    def each(values: object) -> list[str]:
        return [_text(item, strict, depth - 1) for item in values]  # type: ignore[attr-defined]

    if depth > 0:
        if isinstance(value, Enum):
            return _text(value.value, strict, depth - 1)
        if isinstance(value, str):
            return ascii(value)
        # A datetime in a declaration is most often the time of the import.
        if isinstance(value, _PRINTABLE) and not (strict and isinstance(value, datetime)):
            return f"<{str(value)!a}>"
        if isinstance(value, list | tuple):
            return f"[{','.join(each(value))}]"
        if isinstance(value, Mapping | Set):
            return f"{{{','.join(sorted(each(value.items() if isinstance(value, Mapping) else value)))}}}"
        if is_dataclass(value) and hasattr(value, "__dict__") and not isinstance(value, type):
            return _text(vars(value), strict, depth - 1)
    if strict:
        raise Unstable(type(value).__name__)
    return type(value).__name__
