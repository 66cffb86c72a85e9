"""Waiting rooms and their keys: what holds each, and until when."""

from __future__ import annotations

from typing import NamedTuple

from werkzeug.exceptions import BadRequest

from ...api import RoomStatus
from ...core.durations import milliseconds
from ...rooms import control
from ...rooms.queries import KeyPage, KnownRoom, known_rooms, read_each
from ...stats.queries import room_history
from ..charts import History
from ..filters import key_filters, room_and_limit
from ..routes import MOST_COUNTED, ROWS, Done, Page, changes, page, reads
from ..visit import Visit

_OLDEST_KEYS = 5
_PARTS = ("times", "period", "burst", "concurrency")


class RoomRow(NamedTuple):
    room: KnownRoom
    status: RoomStatus
    held: dict[str, int]
    """How many of its keys each cause holds."""
    others: list[RoomStatus]
    """If ``held`` is empty, a key of each kind that it leaves out: those that gather items or wait for another room."""


def room_rows(rooms: list[KnownRoom]) -> list[RoomRow]:
    return list(read_each(rooms[0].store, _row, rooms)) if rooms else []


def _row(room: KnownRoom) -> RoomRow:
    status, counts = room.status(), room.keys_by_cause(most=MOST_COUNTED) if room.keyed else {}
    held: dict[str, int] = {cause: keys for cause, keys in counts.items() if keys}
    oldest = room.keys(_OLDEST_KEYS).keys if room.keyed and status.waiting and not held else []
    return RoomRow(room, status, held, list({(key.cause, key.held_by): key for key in oldest if key.cause}.values()))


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
    search = visit.get("search").strip()
    keys = _keys(room, visit.get("from") or None, search) if room.keyed and not limit else None
    return page(
        "room",
        room=room,
        limit=limit,
        status=status,
        filters=key_filters(room, status) if limit else {"room": room.name},
        keys=keys,
        searched=room.limit_of([search]) if keys and search else None,
        gathers=any("size" in rule for rule in room.rules.values()),
        history=history,
        use=history.use(points),
        started=history.bars(points, {"started": "busy", "refused": "failed"}),
        waiting=history.waiting(points),
    )


@changes("/rooms/pause")
def pause(visit: Visit) -> Done:
    (room, limit), given = room_and_limit(visit), visit.get("duration").strip()
    wait = milliseconds(given, "duration", positive=True) if given else None
    how_long = control.pause(room, limit, wait)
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


def _keys(room: KnownRoom, after: str | None, search: str) -> KeyPage:
    """A search goes down the keys a stretch at a time, so those that an index finds by their start come first."""
    found = room.keys(ROWS, after, search)
    if after or not search:
        return found
    listed = {key.id for key in found.keys}
    first = [limit for limit in room.limits_from(search, ROWS) if limit not in listed]
    return KeyPage([*room.statuses(first), *found.keys], found.after)


def _done(visit: Visit, room: KnownRoom, limit: str | None, verb: str, rest: str) -> Done:
    what = f"the key {room.status(limit).label} of {room.name}" if limit else f"the room {room.name}"
    return Done(f"{verb} {what}{rest}.", visit.url("/rooms/room", room=room.name, limit=limit))
