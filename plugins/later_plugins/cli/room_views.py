"""A waiting room, or one of its keys, as a row of a table."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from rich.text import Text

from ..core.phrases import span
from ..rooms.queries import label_of
from .output import cell, state

HEADERS = ("room", "limit", "state", "waiting", "running", "available", "oldest", "drains in")
KEY_HEADERS = ("key", "limit", "cause", *HEADERS[3:])

Document = Mapping[str, Any]


def row(room: Document, now: int) -> list[object]:
    """A room's document, under ``HEADERS``."""
    return [room["name"], room["limit"], _condition(room, now), *_figures(room, now)]


def key_row(key: Document, now: int) -> list[object]:
    """A key's document, under ``KEY_HEADERS``."""
    sources = {"override": "overridden", "reported": "reported", "learned": "learned"}
    notes = ", ".join(word for source, word in sources.items() if key[source])
    limit = key["limit"] + (f" ({notes})" if notes else "")
    return [label_of(key["key"]) or None, limit, _condition(key, now) if key["cause"] else None, *_figures(key, now)]


def fields(found: Document, now: int) -> dict[str, object]:
    """All that there is to say of a room or a key."""
    differs = found["override"] or found["reported"] or found["learned"]
    return {
        "room": found["name"],
        "key": label_of(found["key"]) or None,
        "limit": found["limit"],
        "declared": (differs and found["declared"]) or None,
        **{name: found[name] for name in ("override", "reported", "learned")},
        "state": _condition(found, now),
        "because": found["reason"],
        **dict(zip(HEADERS[3:], _figures(found, now), strict=True)),
    }


def _condition(found: Document, now: int) -> Text:
    if found["cause"] and (found["waiting"] or found["paused"]):
        left, other = _left(found["held_until"], now), found["held_by"]
        return state(found["cause"]) + cell((f" {left}" if left else "") + (f" in {other}" if other else ""))
    if held := [f"{count:,} {cause}" for cause, count in found.get("held_keys", {}).items() if count]:
        return cell(f"keys: {', '.join(held)}", "yellow")
    return state("active")


def _figures(found: Document, now: int) -> list[object]:
    oldest = None if found["oldest_wait"] is None else span(found["oldest_wait"].total_seconds() * 1_000)
    return [found["waiting"], found["running"], found["available"], oldest, _left(found["drains_at"], now)]


def _left(until: datetime | None, now: int) -> str | None:
    return span(max(until.timestamp() * 1_000 - now, 1_000)) if until else None
