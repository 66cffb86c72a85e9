"""What a store does for an upgrade. Each step is atomic and bounded, and any number of processes may make them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Protocol

from ..storage.base import Store
from .pages import Names, Page


class UpgradeStore(Protocol):
    def begin(self) -> dict[str, str]:
        """Shut the old version out, unless it has a live ``worker`` or a running ``job``. Then that is named."""

    def move(self) -> set[str] | None:
        """Move a page of old records, and give the brokers of its jobs. With none left, end and give ``None``."""

    def draft_pages(self) -> Iterator[Page]:
        """The drafts that batches, runs and schedules keep. Their fields get today's names on the way."""

    def job_pages(self) -> Iterator[Page]: ...

    def is_settled(self, broker: str) -> bool: ...

    def settle(self, broker: str, names: Names) -> None:
        """Note that a pump of this broker has been through every page, and forget the old names."""


def upgrade_store(store: Store) -> UpgradeStore:
    return store.part(redis=_redis, sqlite=_sqlite)


def _redis(store: Any) -> UpgradeStore:
    from .redis import RedisUpgrade

    return RedisUpgrade(store)


def _sqlite(store: Any) -> UpgradeStore:
    from .sqlite import SqliteUpgrade

    return SqliteUpgrade(store)
