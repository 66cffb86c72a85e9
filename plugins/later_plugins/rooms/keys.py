"""A limit's key, read back from its id. See ``definition.limit_id``."""

from __future__ import annotations

from urllib.parse import unquote

from .definition import UNSORTED

Key = str | tuple[str | None, ...] | None
_SPECIAL = {"%": None, "%_": ""}


def key_of(limit: str) -> Key:
    """In text, so ``7`` comes back as ``"7"``. A missing key is ``(None,)``.

    ``None`` for a room with no keys, and for jobs whose key has yet to be worked out.
    """
    parts = tuple(_SPECIAL.get(part, unquote(part)) for part in limit.partition(":")[2].split("/"))
    return None if limit.endswith((":", UNSORTED)) else parts if len(parts) > 1 or parts[0] is None else parts[0]


def label_of(key: Key) -> str:
    parts = () if key is None else (key,) if isinstance(key, str) else key
    return "/".join("(none)" if part is None else part or "(empty)" for part in parts)


def parts_of(label: str) -> tuple[str | None, ...]:
    return tuple({"(none)": None, "(empty)": ""}.get(part, part) for part in label.split("/"))
