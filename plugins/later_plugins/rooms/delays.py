"""Why a parked job waits, and until about when."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..core.durations import LONGEST
from ..jobs.record import Job
from ..storage.base import Store
from .definition import UNPLACED, UNSORTED, room_id
from .known import KnownRoom, known_rooms
from .status import REASONS, of_limit
from .views import Hold, Position

_FOR_A_WORKER = "its rooms have capacity, and it waits for a worker of its queue to be free"
_FOR_ITS_KEY = "it waits for a worker of its queue to be free, and to work out its key and cost"


def explain(store: Store, job: Job, position: Position) -> Hold:
    rooms = {room.id: room for room in known_rooms(store).values()}
    needs = [(room, need) for need in job.needs or () if (room := rooms.get(room_id(need["limit"])))]
    read = [(room, need, room.figures([need["limit"]])) for room, need in needs]
    # A lane stays where it last had to wait, though something else may hold it by now.
    holding = [
        (found["until"] if is_held else 0, need["limit"] == position.limit, at)
        for at, (_, need, whole) in enumerate(read)
        for found in whole["limits"]
        if (is_held := found.get("cause") in REASONS and not found.get("held_by"))
        or (need["limit"] == position.limit and (position.due or 0) > whole["now"])
    ]
    if not holding:
        if job.set_aside:
            return Hold(f"it waits for a worker that knows the task {job.task}", position.in_lane, cause="no_worker")
        stranded = (found for _, _, whole in read for found in whole["limits"] if found.get("cause") == "no_worker")
        if any(found["route"] == job.route and not found.get("unknown_task") for found in stranded):
            return Hold(f"no worker serves the queue {job.queue!r}", position.in_lane, cause="no_worker")
        first_limit = job.needs[0]["limit"] if job.needs else ""
        lacks_key = first_limit.startswith(UNPLACED) or first_limit.endswith(UNSORTED)
        return Hold(_FOR_ITS_KEY if lacks_key else _FOR_A_WORKER, position.in_lane)

    first, stands_there, at = max(holding)
    room, _, whole = read[at]
    now, [found] = whole["now"], whole["limits"]
    status = of_limit(whole, found)
    cause = status.cause if first and status.cause else "limit"
    first = max(first, (position.due or 0) if stands_there else 0, now)
    ahead = max(min(position.in_lane * position.lanes + position.turn, status.waiting - 1), 0)
    per_start = max((rule.get("size", 1) for other, _ in needs for rule in other.rules.values()), default=1)
    # Its other rooms may be slower to pass the jobs ahead of it.
    until = first + max(
        _time_to_pass(other, need, figures, (ahead if other is room else position.in_lane) // per_start)
        for other, need, figures in read
    )
    reason = (status.cause == cause and status.reason) or REASONS[cause]
    known = until if until < now + LONGEST else None
    return Hold(reason, ahead, room.name, status.label or None, status.limit, known, cause)


def _time_to_pass(room: KnownRoom, need: Mapping[str, Any], figures: Mapping[str, Any], ahead: int) -> int:
    """How long a limit takes over the jobs ahead, if each costs what this one does."""
    evenly = all(rule["window"] == "bucket" for rule in room.rules.values())
    cost, longest = ahead * need["cost"], 0
    for window in figures["limits"][0]["windows"]:
        spent = cost if evenly else cost - cost % window["capacity"]
        longest = max(longest, spent * window["period"] // window["times"])
    return longest
