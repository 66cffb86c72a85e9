"""Why a parked job waits, and until about when."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from urllib.parse import unquote

from ..core.durations import LONGEST
from ..jobs.record import NEVER, Job
from ..storage.base import Store
from .output import moment
from .room_views import Room, known_rooms
from .survey.base import survey


@dataclass(frozen=True)
class Hold:
    reason: str
    ahead: int
    """About how many jobs go before it."""
    room: str | None = None
    key: str | None = None
    limit: str | None = None
    until: datetime | None = None
    """``None`` where no time can tell: it takes a resume, the end of a job, or a worker."""


def hold_on(store: Store, job: Job) -> Hold | None:
    standing = survey(store).standing(job)
    if standing is None:
        return None
    rooms = {room.id: room for room in known_rooms(store).values()}
    room_id, _, key = standing.limit.partition(":")
    if (room := rooms.get(room_id)) is None:
        return Hold("its rooms have capacity, and it waits for a worker of its queue to be free", standing.position)

    figures = room.figures(standing.limit)
    now = figures["now"]
    ahead = max(min(standing.position * standing.lanes + standing.turn, figures["waiting"] - 1), 0)
    if figures["paused"] > now:
        reason, first = "the room is paused", max(figures["paused"], standing.due or 0)
    elif figures.get("slots") is not None and figures["slots"] <= 0:
        reason, first = "every slot is taken, until a running job ends", NEVER
    else:
        reason, first = "the limit is used up", max(standing.due or now, now)
    # Its other rooms may be slower to pass the jobs ahead of it.
    delays = [
        _time_to_pass(other, need, ahead if other is room else standing.position)
        for need in job.needs or ()
        if (other := rooms.get(need["limit"].partition(":")[0]))
    ]
    until = first + max(delays, default=0)
    return Hold(
        reason, ahead, room.name, unquote(key) or None, room.limit, moment(until) if until < now + LONGEST else None
    )


def _time_to_pass(room: Room, need: Mapping[str, Any], ahead: int) -> int:
    """How long a limit takes over the jobs ahead, if each costs what this one does."""
    evenly = all(rule["window"] == "bucket" for rule in room.rules.values())
    cost, longest = ahead * need["cost"], 0
    for window in room.figures(need["limit"])["windows"]:
        spent = cost if evenly else cost - cost % window["capacity"]
        longest = max(longest, spent * window["period"] // window["times"])
    return longest
