"""What a store does with batches. Ids are escaped, and each method is one atomic step."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, Protocol

from ..storage.base import Store
from .record import BatchRecord, Member

if TYPE_CHECKING:
    from ..jobs.replies import Stepped


class BatchStore(Protocol):
    def open(
        self, batch: Mapping[str, Any], options: Mapping[str, int], callbacks: Mapping[str, str], opener: str | None
    ) -> str | None:
        """Open or resume it. Gives ``child`` (of the opener), or a refusal: ``depth``, ``taken`` or ``stopped``."""

    def add(
        self, batch_id: str, members: Sequence[Member], *, filling: bool, claim: str | None
    ) -> Stepped[dict[str, Any] | None]:
        """Gives the members' job ``ids`` and the number of live ``workers``, or ``None`` for no such batch."""

    def change(
        self,
        batch_id: str,
        action: Literal["close", "cancel", "retry", "clear"] | None,
        *,
        aborted: str | None = None,
        claim: str | None = None,
    ) -> Stepped[dict[str, Any]]:
        """Gives whether the batch was ``found``, the ``count`` of retries, and whether ``more`` sweeping is due."""

    def status(self, batch_id: str) -> BatchRecord | None: ...

    def read(
        self, batch_id: str, part: Literal["results", "errors"], start: int, *, peek: bool = False
    ) -> dict[str, Any] | None:
        """A page of ``values`` in the order of adding, and where the ``next`` starts. A ``peek`` leaves it unread."""

    def scan(self) -> Iterator[BatchRecord]:
        """Every batch, in no order and in many steps."""


def batch_store(store: Store) -> BatchStore:
    return store.part(redis=_redis, sqlite=_sqlite)


def _redis(store: Any) -> BatchStore:
    from .redis.store import RedisBatches

    return RedisBatches(store)


def _sqlite(store: Any) -> BatchStore:
    from .sql.store import SqliteBatches

    return SqliteBatches(store)
