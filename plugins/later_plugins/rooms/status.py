"""A room's figures, worked out from what the store reports."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from typing import Any

from ..core.durations import LONGEST
from ..core.times import to_datetime
from ..jobs.record import NEVER
from .constants import UNIT

FOREVER = datetime.max.replace(tzinfo=timezone.utc)


@dataclass(frozen=True)
class RoomStatus:
    waiting: int
    running: int
    available: float | None
    """Units of ``times`` (or slots, with only ``concurrency``) free now. ``None`` for a keyed room as a whole."""
    paused_until: datetime | None
    """``datetime.max`` while it is paused until further notice."""
    oldest_wait: timedelta | None
    drains_at: datetime | None
    """About when the last job now waiting can start; ``None`` if none waits, or no window can tell."""

    @classmethod
    def of(cls, found: Mapping[str, Any]) -> RoomStatus:
        now, since = found["now"], found.get("since")
        paused = found["paused"] if found["paused"] > now else None
        return cls(
            waiting=found["waiting"],
            running=found["running"],
            available=0 if paused and "backlog" in found else _available(found),
            paused_until=paused and (FOREVER if paused >= NEVER else to_datetime(paused)),
            oldest_wait=None if since is None else timedelta(milliseconds=now - since),
            drains_at=_drains_at(found) if found["waiting"] and found.get("windows") else None,
        )


def _available(found: Mapping[str, Any]) -> float | None:
    free = [window["capacity"] - window["used"] for window in found.get("windows", ())]
    if not free and found.get("slots") is not None:
        free.append(found["slots"] * UNIT)
    if found.get("observed") is not None:
        free.append(found["observed"])
    if not free:
        return None
    least: int = max(min(free), 0)
    return least / UNIT if least % UNIT else least // UNIT


def _drains_at(found: Mapping[str, Any]) -> datetime | None:
    now, last = found["now"], 0
    for window in found["windows"]:
        first = max(now + window["period"] if window["ready"] >= NEVER else window["ready"], found["paused"])
        after_that = max(found["backlog"] - window["rest"], 0)
        last = max(last, first + math.ceil(after_that * window["period"] / window["times"]))
    return to_datetime(last) if last < now + LONGEST else None
