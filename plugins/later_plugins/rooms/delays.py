"""Why a parked job waits, and until about when."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any
from urllib.parse import unquote

from ..core.durations import LONGEST
from ..jobs.record import NEVER, Job
from ..storage.base import Store
from .known import KnownRoom, known_rooms
from .views import Hold, Position


def explain(store: Store, job: Job, position: Position) -> Hold:
    rooms = {room.id: room for room in known_rooms(store).values()}
    room_id, _, key = position.limit.partition(":")
    if (room := rooms.get(room_id)) is None:
        return Hold("its rooms have capacity, and it waits for a worker of its queue to be free", position.in_lane)

    figures = room.figures(position.limit)
    now = figures["now"]
    ahead = max(min(position.in_lane * position.lanes + position.turn, figures["waiting"] - 1), 0)
    if figures["paused"] > now:
        reason, first = "the room is paused", max(figures["paused"], position.due or 0)
    elif figures.get("slots") is not None and figures["slots"] <= 0:
        reason, first = "its concurrency limit is reached, until a running job ends", NEVER
    else:
        reason, first = "the limit is used up", max(position.due or now, now)
    # Its other rooms may be slower to pass the jobs ahead of it.
    delays = [
        _time_to_pass(other, need, ahead if other is room else position.in_lane)
        for need in job.needs or ()
        if (other := rooms.get(need["limit"].partition(":")[0]))
    ]
    until = first + max(delays, default=0)
    return Hold(reason, ahead, room.name, unquote(key) or None, room.limit, until if until < now + LONGEST else None)


def _time_to_pass(room: KnownRoom, need: Mapping[str, Any], ahead: int) -> int:
    """How long a limit takes over the jobs ahead, if each costs what this one does."""
    evenly = all(rule["window"] == "bucket" for rule in room.rules.values())
    cost, longest = ahead * need["cost"], 0
    for window in room.figures(need["limit"])["windows"]:
        spent = cost if evenly else cost - cost % window["capacity"]
        longest = max(longest, spent * window["period"] // window["times"])
    return longest
