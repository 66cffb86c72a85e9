"""What a pump asks of a store about alerts. Raising one is part of other steps: see ``jobs/engine/alerts.py``."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Protocol

from ..storage.base import Store


class AlertStore(Protocol):
    def read(self) -> tuple[int, dict[str, str]]:
        """The time, and these fields: ``<kind>``, a count; ``<kind>:<n>``, facts; and ``ledger``."""

    def swap(self, old: str, new: str, taken: Mapping[str, int]) -> bool:
        """Replace the ledger if it is still ``old``, and forget the facts of each kind whose count is ``taken``."""


def alert_store(store: Store) -> AlertStore:
    return store.part(redis=_redis, sqlite=_sqlite)


def _redis(store: Any) -> AlertStore:
    from .redis.store import RedisAlerts

    return RedisAlerts(store)


def _sqlite(store: Any) -> AlertStore:
    from .sql.store import SqliteAlerts

    return SqliteAlerts(store)
