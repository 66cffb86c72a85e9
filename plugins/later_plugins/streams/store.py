"""What a store does with streams. Names are escaped, and each method is one atomic step of bounded size.

Requests and results are described in the script of the same name, in ``lua/``.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Protocol

from ..jobs.replies import Stepped
from ..storage.base import Store


class LogStore(Protocol):
    def define(self, stream: str, limits: Mapping[str, Any], schemas: Mapping[str, Any], version: str) -> Any: ...

    def append(self, stream: str, version: str, entries: Sequence[str], delay: int | None) -> Any:
        """Gives ``[first offset, time]``, or the stream's schemas if ``version`` is not theirs."""

    def emit(
        self, version: str, entries: Sequence[str], delay: int | None, correlation_id: str | None, claim: str | None
    ) -> Stepped[Any]:
        """``append`` for the default stream, whose listeners may launch jobs."""

    def read(self, stream: str, start: int, count: int) -> Any: ...

    def describe(self, stream: str, group: str | None = None) -> Any: ...

    def compact(self, stream: str, before: int | None, force: bool) -> Any: ...

    def sweep(self, stale: int) -> Any: ...

    def names(self) -> Iterator[str]:
        """Every stream, in no order and in many steps."""


class GroupStore(Protocol):
    def take(
        self, stream: str, group: str, count: int, setup: Mapping[str, Any] | None, lease: int | None, quiet: bool
    ) -> Any: ...

    def settle(
        self,
        stream: str,
        group: str,
        action: str,
        spans: list[list[int]],
        delay: int | None,
        reason: str | None,
    ) -> int: ...

    def dispatch(
        self, stream: str, group: str, jobs: Sequence[Mapping[str, Any]], claim: str | None
    ) -> Stepped[Any]: ...

    def poll(self, subscriptions: Sequence[Mapping[str, Any]]) -> list[int]: ...

    def dead(self, stream: str, group: str, start: int) -> Any: ...

    def revive(self, stream: str, group: str, offsets: Sequence[int], discard: bool) -> int: ...

    def rewind(self, stream: str, group: str, to: int) -> Any: ...

    def delete_group(self, stream: str, group: str) -> bool: ...


class StreamStore(LogStore, GroupStore, Protocol):
    pass


def stream_store(store: Store) -> StreamStore:
    return store.part(redis=_redis, sqlite=_sqlite)


def _redis(store: Any) -> StreamStore:
    from .redis.store import RedisStreams

    return RedisStreams(store)


def _sqlite(store: Any) -> StreamStore:
    from .sql.store import SqliteStreams

    return SqliteStreams(store)
