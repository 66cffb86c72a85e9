"""Read-only views of waiting rooms, and of the jobs in them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from typing import Any, Protocol

from ..jobs.record import Job
from ..storage.base import Store
from .delays import explain
from .engine.lines import lane_id
from .known import KnownRoom, known_rooms
from .redis.queries import RedisRoomQueries
from .sql.queries import SqliteRoomQueries
from .views import Hold, Position

__all__ = ["Hold", "KnownRoom", "hold_on", "known_rooms", "waiting_by_route"]


def waiting_by_route(store: Store) -> Counter[str]:
    """How many jobs are in waiting rooms, for each ``<broker>|<queue>``."""
    return _queries(store).waiting()


def hold_on(store: Store, job: Job) -> Hold | None:
    """What keeps a job waiting, or ``None`` if it is in no room."""
    position = _queries(store).position(job.id, lane_id(job))
    return explain(store, job, position) if position else None


class _Queries(Protocol):
    def waiting(self) -> Counter[str]: ...

    def position(self, job_id: str, lane: str) -> Position | None: ...


def _queries(store: Store) -> _Queries:
    redis: Callable[[Any], _Queries] = RedisRoomQueries
    return store.part(redis=redis, sqlite=SqliteRoomQueries)
