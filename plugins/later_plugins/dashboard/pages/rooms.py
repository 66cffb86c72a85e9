"""Waiting rooms and their keys: what holds each, and until when."""

from __future__ import annotations

from werkzeug.exceptions import BadRequest

from ...api import RoomStatus
from ...core.durations import LONGEST, describe, milliseconds
from ...core.phrases import span
from ...rooms import control
from ...rooms.queries import KnownRoom, known_rooms, read_each
from ...stats.queries import room_history
from ..charts import History
from ..filters import key_filters, room_and_limit
from ..routes import MOST_COUNTED, ROWS, Done, Page, changes, page, reads
from ..visit import Visit

_PARTS = ("times", "period", "burst", "concurrency")


def room_rows(rooms: list[KnownRoom]) -> list[tuple[KnownRoom, RoomStatus, dict[str, int]]]:
    """Each with its status, and how many of its keys each cause holds."""
    return list(read_each(rooms[0].store, _row, rooms)) if rooms else []


def _row(room: KnownRoom) -> tuple[KnownRoom, RoomStatus, dict[str, int]]:
    held = room.held_keys(most=MOST_COUNTED) if room.keyed else {}
    return room, room.status(), {cause: keys for cause, keys in held.items() if keys}


@reads("/rooms")
def listing(visit: Visit) -> Page:
    search, start = visit.get("search").strip().casefold(), visit.number("from")
    rooms, end = [room for name, room in known_rooms(visit.store).items() if search in name.casefold()], start + ROWS
    return page("rooms", rows=room_rows(rooms[start:end]), more=end if end < len(rooms) else None)


@reads("/rooms/room")
def one(visit: Visit) -> Page:
    room, limit = room_and_limit(visit)
    status, history = room.status(limit), History(visit)
    points = [] if limit else room_history(visit.store, room.name, history.since)
    keys = room.keys(ROWS, visit.get("from") or None, visit.get("search")) if room.keyed and not limit else None
    return page(
        "room",
        room=room,
        limit=limit,
        status=status,
        filters=key_filters(room, status) if limit else {"room": room.name},
        keys=keys,
        history=history,
        use=history.use(points),
        started=history.bars(points, {"started": "busy", "refused": "failed"}),
        waiting=history.waiting(points),
    )


@changes("/rooms/pause")
def pause(visit: Visit) -> Done:
    (room, limit), given = room_and_limit(visit), visit.get("duration").strip()
    wait = milliseconds(given, "duration", positive=True) if given else None
    if left := control.pause(room, limit, wait):
        how_long = f"{'until it is resumed' if left > LONGEST else f'for {span(left)}'}, since it was paused already"
    else:
        how_long = "until it is resumed" if wait is None else f"for {describe(wait)}"
    return _done(visit, room, limit, "Paused", f" {how_long}")


@changes("/rooms/resume")
def resume(visit: Visit) -> Done:
    room, limit = room_and_limit(visit)
    control.resume(room, limit)
    whole = limit and room.status().paused_until
    return _done(visit, room, limit, "Resumed", ", but the whole room is still paused" if whole else "")


@changes("/rooms/set-limit")
def set_limit(visit: Visit) -> Done:
    room, limit = room_and_limit(visit)
    given = {part: visit.get(part).strip() or None for part in _PARTS}
    if not any(given.values()):
        raise BadRequest("Give at least one part of the limit.")
    control.set_limit(room, limit, given)
    return _done(visit, room, limit, "Set the limit of", f" to {room.status(limit).limit}")


@changes("/rooms/reset-limit")
def reset_limit(visit: Visit) -> Done:
    room, limit = room_and_limit(visit)
    control.reset_limit(room, limit)
    return _done(visit, room, limit, "Reset the limit of", f" to {room.status(limit).limit}")


def _done(visit: Visit, room: KnownRoom, limit: str | None, verb: str, rest: str) -> Done:
    what = f"the key {room.status(limit).label} of {room.name}" if limit else f"the room {room.name}"
    return Done(f"{verb} {what}{rest}.", visit.url("/rooms/room", room=room.name, limit=limit))
