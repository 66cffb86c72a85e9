"""What is asked of a store about counters and history. Counting is part of other steps: ``jobs/engine/tally.py``."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from ..storage.base import Store


class StatsStore(Protocol):
    def series(self) -> dict[str, tuple[int, int]]:
        """Each with its count and its milliseconds."""

    def read(self, names: Sequence[str]) -> list[str]:
        """Entries of the history, or empty text for those that there are not."""

    def swap(self, old: str, entries: Mapping[str, str], unserved: Mapping[str, str]) -> bool:
        """If the entry ``latest`` is still ``old``, write these, and raise ``no_worker`` for each queue and detail."""

    def due_lanes(self, route: str, count: int) -> tuple[list[tuple[str, int]], int]:
        """Some of a route's lanes that are due a look, each with its number of jobs; and about how many are due."""


def stats_store(store: Store) -> StatsStore:
    return store.part(redis=_redis, sqlite=_sqlite)


def _redis(store: Any) -> StatsStore:
    from .redis.store import RedisStats

    return RedisStats(store)


def _sqlite(store: Any) -> StatsStore:
    from .sql.store import SqliteStats

    return SqliteStats(store)
