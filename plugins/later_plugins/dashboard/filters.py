"""The filters of ``find_jobs``, and a room's key, as an address holds them."""

from __future__ import annotations

from werkzeug.exceptions import BadRequest, NotFound

from ..api import RoomStatus
from ..jobs.queries import Filter, filter_of
from ..rooms.queries import KnownRoom, known_rooms, with_listed_key
from .visit import Visit

FIELDS = ("state", "task", "queue", "tag", "room", "key", "batch")


def given_filters(visit: Visit) -> dict[str, str]:
    """To carry on to another address."""
    return {name: text for name in (*FIELDS, "limit") if (text := visit.get(name).strip())}


def job_filter(visit: Visit) -> Filter:
    given = given_filters(visit)
    state, key = given.get("state"), given.get("key")
    names = {name: given.get(name) for name in ("task", "queue", "tag", "room", "batch")}
    if "limit" not in given:
        return with_listed_key(visit.store, filter_of(state, key=key, **names))
    if key:
        raise BadRequest("Give a key or a limit, not both.")
    room, limit = room_and_limit(visit)
    parts = room.status(limit).key
    return filter_of(state, key=parts if isinstance(parts, tuple) else (parts,), **names)


def room_and_limit(visit: Visit) -> tuple[KnownRoom, str | None]:
    """A limit of ``None`` is the whole room."""
    name, limit = visit.need("room").strip(), visit.get("limit")
    if (room := known_rooms(visit.store).get(name)) is None:
        raise NotFound(
            f"There is no waiting room {name}. A room is known while a worker declares it or jobs wait in it."
        )
    return room, room.limit_from(limit) if limit else None


def key_filters(room: KnownRoom, status: RoomStatus) -> dict[str, str | None]:
    """The filters for one key's jobs. A key that could not be typed, such as a tuple, goes by the id of its limit."""
    if isinstance(key := status.key, str) and key and key.isprintable() and key == key.strip():
        return {"room": room.name, "key": key}
    return {"room": room.name, "limit": status.id}
