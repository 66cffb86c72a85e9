"""A waiting room as a row of a table."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from ..core.phrases import span
from .output import state

HEADERS = ("room", "limit", "state", "waiting", "running", "available", "oldest", "drains in")


def row(room: Mapping[str, Any], now: int) -> list[object]:
    """A room's document, under ``HEADERS``."""

    def left(until: datetime | None) -> str | None:
        return span(until.timestamp() * 1_000 - now) if until else None

    condition = state("paused" if room["paused"] else "active")
    if room["paused_until"]:
        condition.append(f" {left(room['paused_until'])}")
    oldest = None if room["oldest_wait"] is None else span(room["oldest_wait"].total_seconds() * 1_000)
    counts = [room["waiting"], room["running"], room["available"]]
    return [room["name"], room["limit"], condition, *counts, oldest, left(room["drains_at"])]
