"""Reads when a job is to run, as its sender writes it."""

from __future__ import annotations

from collections.abc import Mapping

from ..core.durations import milliseconds
from ..core.errors import ConfigurationError
from ..core.host_api import Host
from ..core.settings import settings
from ..core.times import instant, looks_like_time
from ..core.zones import zone


def read_times(
    verb: str, host: Host | None, delay: object, at: object, timezone: object, deadline: object
) -> dict[str, int]:
    """As in a draft: ``delay`` or ``due``, and ``deadline`` or ``lifetime``."""
    if delay is None and at is None and deadline is None and timezone is None:
        return {}
    if delay is not None and at is not None:
        raise ConfigurationError(f"{verb}() takes delay= or at=, not both")
    name = timezone or settings().timezone or (host and host.timezone)
    local = zone(name) if name else None
    times = {}
    if delay is not None:
        times["delay"] = milliseconds(delay, "delay")
    if at is not None:
        times["due"] = instant(at, "at", local)
    if looks_like_time(deadline):
        times["deadline"] = instant(deadline, "deadline", local)
    elif deadline is not None:
        times["lifetime"] = milliseconds(deadline, "deadline", positive=True)
    return times


def due_of(times: Mapping[str, int], now: int) -> int:
    return times.get("due", now + times.get("delay", 0))
