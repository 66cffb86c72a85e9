"""What a store can tell of its rooms. None of it changes anything, and each call does bounded work."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Protocol

from ..storage.base import Store
from .views import HeldKeys, Place, Position


class RoomQueries(Protocol):
    def position(self, job_id: str, lane: str, most: int) -> Position | None:
        """A store that counts by walking may stop at ``most``."""

    def figures(self, room: str, limits: Sequence[str], rules: dict[str, Any], totals: bool) -> dict[str, Any]:
        """See ``engine/figures.py``."""

    def keys(self, room: str, after: Place, count: int) -> list[Place]:
        """A page of the index that ``engine/key_index.py`` keeps."""

    def held(self, room: str, count: int, most: int) -> HeldKeys:
        """Names ``count`` keys for each cause. ``most`` is as for ``position``."""

    def limits(self, room: str, start: str, count: int) -> list[str]:
        """The ids from ``start`` on, in order, of all the limits that the room remembers."""


def room_queries(store: Store) -> RoomQueries:
    return store.part(redis=_redis, sqlite=_sqlite)


def _redis(store: Any) -> RoomQueries:
    from .redis.queries import RedisRoomQueries

    return RedisRoomQueries(store)


def _sqlite(store: Any) -> RoomQueries:
    from .sql.queries import SqliteRoomQueries

    return SqliteRoomQueries(store)
