"""What a store does for a coalesced call. Each method is one atomic step, and is safe to repeat.

``job_id`` and ``token`` are those of the job that leads the call. The other items are its followers.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Protocol

from ..jobs.attempts import Completion, Verdict
from ..jobs.record import Needs
from ..jobs.replies import Rooms
from ..storage.base import Store
from .followers import Charged, Gathered, Moves


class ItemStore(Protocol):
    def gather(self, job_id: str, token: str, *, have: int, most: int, most_bytes: int) -> Gathered | None:
        """Start the next jobs of the leader's lane, after the followers that the caller ``have`` already.

        ``None`` if the leader has moved on, or has gone back because another call was refused since its start.
        """

    def charge(self, job_id: str, token: str, needs: Needs) -> Charged:
        """Make the leader's start again, at the call's cost. If its rooms lack that, all of the items go back."""

    def put_back(
        self, job_id: str, token: str, items: Moves, rooms: Rooms | None = None, refused: bool = False
    ) -> Verdict:
        """Put items back to wait, each in its old place. The leader comes last, if at all.

        Followers that were ``refused`` go first in their lane, which is held until the leader's attempt ends.
        """

    def finish(self, job_id: str, token: str, completions: Sequence[Completion]) -> int:
        """Record how followers ended. Gives how many of them it came to."""


def item_store(store: Store) -> ItemStore:
    return store.part(redis=_redis, sqlite=_sqlite)


def _redis(store: Any) -> ItemStore:
    from .redis.store import RedisItems

    return RedisItems(store)


def _sqlite(store: Any) -> ItemStore:
    from .sql.store import SqliteItems

    return SqliteItems(store)
