"""Our own objects as JSON for people and their scripts."""

from __future__ import annotations

import json
from datetime import datetime, timezone

from .resultjson import tag_of


def readable_json(value: object, *, ensure_ascii: bool = True) -> str:
    """One line. Times are written in ISO 8601, durations in seconds, decimals and UUIDs as text, bytes in base64."""
    return json.dumps(value, default=_plain, ensure_ascii=ensure_ascii)


def moment(milliseconds: int | None) -> datetime | None:
    """A time of the store's, which a table shows in the reader's zone and JSON in UTC."""
    return None if milliseconds is None else datetime.fromtimestamp(milliseconds / 1000, timezone.utc)


def _plain(value: object) -> object:
    if isinstance(value, datetime):
        return value.isoformat()
    if tag := tag_of(value):
        return tag[1]
    if seconds := getattr(value, "total_seconds", None):
        return seconds()
    return vars(value)
