"""A room's figures, worked out from what the store reports."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta, timezone
from typing import Any
from urllib.parse import unquote

from ..core.durations import LONGEST, SECOND, describe
from ..core.messages import Route
from ..core.times import to_datetime
from ..jobs.record import NEVER
from .constants import UNIT
from .definition import describe_rule
from .keys import Key, key_of, label_of
from .views import Cause

FOREVER = datetime.max.replace(tzinfo=timezone.utc)
Figures = Mapping[str, Any]

REASONS = {
    "limit": "the limit is used up",
    "concurrency": "its concurrency limit is reached, until a running job ends",
    "retry_after": "the provider refused a call and asked for a wait",
    "provider": "the provider reports that the quota is used up",
    "breaker": "its breaker is open after repeated failures",
    "paused": "the room is paused",
    "gathering": "it waits for more items to share a call with",
}


@dataclass(frozen=True)
class RoomStatus:
    """Of a room, or of one of its keys."""

    waiting: int
    running: int
    available: float | None
    """Units of ``times`` (or slots, with only ``concurrency``) free now. ``None`` for a keyed room as a whole."""
    paused_until: datetime | None
    """The end of a pause, a ``RetryAfter`` or a breaker's cooldown. ``datetime.max`` means until further notice."""
    oldest_wait: timedelta | None
    drains_at: datetime | None
    """About when the last job now waiting can start; ``None`` if none waits, or nothing can tell yet."""
    key: Key = None
    limit: str = ""
    """The limit in force, in words. So are the four that it comes from."""
    declared: str = ""
    override: str | None = None
    reported: str | None = None
    """The plan's size, by the provider's replies."""
    learned: str | None = None
    """What ``adaptive=True`` has found."""
    use: float | None = None
    """The share, from 0 to 1, of its tightest window or of its slots. ``None`` for a keyed room as a whole."""
    cause: Cause | None = None
    """What holds the job that has waited longest, or would hold the next."""
    reason: str | None = None
    """The cause, as a phrase."""
    held_until: datetime | None = None
    """``None`` where no time can tell: it takes a resume, the end of a job, or a worker."""
    held_by: str | None = None
    """Another of that job's rooms, if the cause lies there."""
    id: str | None = field(default=None, repr=False)
    route: str | None = field(default=None, repr=False, compare=False)
    """Of the job that has waited longest."""
    usual_gap: int | None = field(default=None, repr=False)
    """The milliseconds between the ends of its jobs, while this backlog has stood."""

    @property
    def label(self) -> str:
        return label_of(self.key)


def of_limit(room: Figures, found: Figures) -> RoomStatus:
    now, paused, holder = room["now"], found["paused"], found.get("held_by")
    cause, until = found.get("cause"), found["until"]
    if paused > until:  # no worker declares the room, and its pause waits for one that does
        cause = "paused" if max(found["own_pause"], room["paused"]) > now else "retry_after"
        until, holder = paused, None
    is_of_key = room["paused"] <= now and not (holder or found["id"]).endswith(":")
    return RoomStatus(
        **_counts(found, now, paused),
        **_limits(room, found),
        available=0 if paused > now else _available(found),
        drains_at=_moment(_drained(found, now), now),
        key=key_of(found["id"]),
        use=_use(found),
        cause=cause,
        reason="the key is paused" if cause == "paused" and is_of_key else _reason(cause, found),
        held_until=_moment(until, now) if until > now else None,
        held_by=holder and unquote(holder.partition(":")[0]),
        id=found["id"],
        route=found.get("route"),
        usual_gap=(pace[2] - pace[0]) // pace[1] if (pace := found.get("pace")) else None,
    )


def of_keyed_room(room: Figures) -> RoomStatus:
    """Its ``limits`` are the keys that have waited longest."""
    now, until = room["now"], max(room["paused"], room["refused"])
    cause: Cause | None = "paused" if room["paused"] > now else "retry_after" if until > now else None
    times = [_drained(found, now) for found in room["limits"] if found["waiting"]]
    if room["waiting"] > (seen := sum(found["waiting"] for found in room["limits"])):
        starts = room["waiting"] * sum(found["starts"] for found in room["limits"]) // seen if seen else room["waiting"]
        times.append(_at_its_pace({**room, "starts": starts}, now, max(until, now)))
    return RoomStatus(
        **_counts(room, now, until),
        **_limits(room, {}),
        available=None,
        drains_at=_moment(max(filter(None, times), default=None), now),
        cause=cause,
        reason=_reason(cause, room),
        held_until=_moment(until, now) if cause else None,
    )


def _counts(found: Figures, now: int, paused: int) -> dict[str, Any]:
    since = found.get("since")
    return {
        "waiting": found["waiting"],
        "running": found["running"],
        "paused_until": None if paused <= now else FOREVER if paused >= NEVER else to_datetime(paused),
        "oldest_wait": None if since is None else timedelta(milliseconds=now - since),
    }


def _moment(time: int | None, now: int) -> datetime | None:
    return to_datetime(time) if time and time < now + LONGEST else None


def _reason(cause: Cause | None, found: Figures) -> str | None:
    if cause != "no_worker":
        return REASONS.get(cause or "")
    if task := found.get("unknown_task"):
        return f"it waits for a worker that knows the task {task}"
    return f"no worker serves the queue {Route.parse(found['route']).queue!r}"


def in_words(rules: Figures, override: Figures) -> str:
    """There are several rules while live workers disagree."""
    return " and ".join(sorted({describe_rule({**rule, **override}) for rule in rules.values()}))


def _limits(room: Figures, found: Figures) -> dict[str, Any]:
    override = {**(room.get("override") or {}), **(found.get("override") or {})}
    rules = {name: {**rule, "keyed": rule["keyed"] and not found} for name, rule in dict(room["rules"]).items()}
    lower = {name: found.get(source) for name, source in (("reported", "plan"), ("learned", "learned"))}
    in_force = {name: _slowest({**rule, **override}, *filter(None, lower.values())) for name, rule in rules.items()}
    return {
        "limit": in_words(in_force, {}) or "no worker declares it",
        "declared": in_words(rules, {}),
        "override": ", ".join(f"{part} {_amount(part, override[part])}" for part in sorted(override)[::-1]) or None,
        **{name: rate and f"{rate['times'] / UNIT:.6g} in {describe(rate['period'])}" for name, rate in lower.items()},
    }


def _slowest(rule: dict[str, Any], *rates: Figures) -> dict[str, Any]:
    for rate in rates:
        if "times" not in rule or rate["times"] * rule["period"] < rule["times"] * rate["period"]:
            # Counted over the declared period, unless that leaves less than one.
            period = max(rule.get("period", 0), math.ceil(rate["period"] * UNIT / rate["times"]))
            rule = rule | {"times": rate["times"] * period // rate["period"], "period": period}
            rule.pop("resets", None)
            if "burst" in rule:
                rule["burst"] = max(min(rule["burst"], rate["times"]), UNIT)
    return rule


def _amount(part: str, value: int) -> object:
    return describe(value) if part == "period" else value if part == "concurrency" else value // UNIT


def _available(found: Figures) -> float | None:
    free = [window["capacity"] - window["used"] for window in found["windows"]]
    if not free and found.get("slots") is not None:
        free.append(found["slots"] * UNIT)
    if found.get("observed") is not None:
        free.append(found["observed"])
    if "available" in (found.get("plan") or ()):
        free.append(found["plan"]["available"])
    if not free:
        return None
    least: int = max(min(free), 0)
    return least / UNIT if least % UNIT else least // UNIT


def _use(found: Figures) -> float:
    shares: list[float] = [window["used"] / max(window["capacity"], 1) for window in found["windows"]]
    if found.get("slots") is not None:
        shares.append(found["running"] / max(found["running"] + found["slots"], 1))
    return min(max(shares, default=0.0), 1.0)


def _drained(found: Figures, now: int) -> int | None:
    """The later of what the windows allow and what has been measured. ``None`` if neither can tell."""
    if not found["waiting"]:
        return None
    cause = found.get("cause")
    start = max(found["paused"], now if cause == "concurrency" else found["until"])
    if cause == "no_worker" or start >= NEVER:
        return NEVER
    allowed = start
    for window in found["windows"]:
        first = max(now + window["period"] if window["ready"] >= NEVER else window["ready"], start)
        after_that = max(found["backlog"] - window["rest"], 0)
        allowed = max(allowed, first + math.ceil(after_that * window["period"] / window["times"]))
    measured = _at_its_pace(found, now, now if cause == "limit" else start, waits_for_time=start > now)
    return max(allowed, measured) if measured else allowed if allowed > now else None


def _at_its_pace(found: Figures, now: int, start: int, waits_for_time: bool = False) -> int | None:
    """The time since the last end counts against the pace, unless a known wait explains it."""
    since, count, last = found.get("pace") or (0, 0, 0)
    elapsed = (last if waits_for_time else now) - since
    return start + found["starts"] * elapsed // count if count and elapsed >= SECOND else None
