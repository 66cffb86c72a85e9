"""Keeps the index of a room's keys, and how fast its backlog goes. The twin is ``lua/lib/key_index.lua``."""

from __future__ import annotations

from typing import Protocol

from ...jobs.record import NEVER
from ..constants import PACE_JOBS, PACE_SPAN
from .models import Limit, Room


class KeyIndex(Protocol):
    """The keys that wait, run, are held or have an override.

    A key's rank is since when it has waited, or else ``NEVER`` plus until when it is worth listing.
    """

    def first_parked(self, scope: str) -> tuple[str, int] | None:
        """The job that has waited longest for a limit or a room, and since when."""

    def put(self, limit: Limit, rank: int, cause: str | None, until: int) -> None: ...

    def delete(self, limit_id: str) -> None: ...


def index_key(keys: KeyIndex, limit: Limit, room: Room, now: int) -> bool:
    """Called as a limit is written. Returns whether that has changed its room."""
    cause, until = _hold(limit, now)
    if not limit.waiting or cause == "paused":
        limit.pace = None
    if not limit.keyed:
        return False
    if first := limit.waiting and keys.first_parked(limit.id):
        keys.put(limit, first[1], cause, until)
    elif limit.running or limit.override or cause:
        keys.put(limit, NEVER + (NEVER if limit.running or limit.override else until), cause, until)
    else:
        keys.delete(limit.id)
    if first and not room.pace:
        room.pace = [0, 0, 0]
    elif not first and room.pace and not keys.first_parked(room.name):
        room.pace = None
    else:
        return False
    return True


def note_end(limit: Limit, room: Room, started: int, outcome: str | None, now: int) -> None:
    """A job has given its slot up. One with an ``outcome`` has run, and so counts towards the pace."""
    if limit.cause == "concurrency":
        limit.held = min(limit.held, now)
    if outcome and limit.waiting:
        limit.pace = _paced(limit.pace or [0, 0, 0], started, now)
    if outcome and room.pace:
        room.pace = _paced(room.pace, started, now)


def _paced(pace: list[int], started: int, now: int) -> list[int]:
    """The older half is forgotten whenever there is enough to go on, so the pace follows a change."""
    since, count = pace[0] or started, pace[1] + 1
    if count >= PACE_JOBS and now - since >= PACE_SPAN:
        since, count = now - (now - since) * (count // 2) // count, count // 2
    return [since, count, now]


def _hold(limit: Limit, now: int) -> tuple[str | None, int]:
    """What holds a key, by its own record alone."""
    holds = [
        ("paused", limit.paused),
        ("retry_after", limit.refused),
        ("breaker", NEVER if limit.open and limit.probe else limit.open),
        (limit.cause, limit.held if limit.cause in ("limit", "concurrency", "provider") else 0),
        *(("provider", seen["expires"]) for seen in limit.observed if seen["remaining"] <= 0),
    ]
    cause = next((cause for cause, until in holds if until > now), None)
    return cause, max(until for each, until in holds if each == cause) if cause else 0
