"""What a store does with runs and journals. Each method is one atomic step."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, Protocol

from ..jobs.replies import Stepped
from ..storage.base import Store
from .record import RunRecord


class WorkflowStore(Protocol):
    def start(self, run: RunRecord, parts: Mapping[str, str], *, claim: str | None) -> Stepped[dict[str, Any]]:
        """Gives whether there are ``more`` chores."""

    def change(
        self, run_id: str, action: Literal["cancel", "retry"] | None, *, claim: str | None
    ) -> Stepped[dict[str, Any] | None]:
        """Gives a ``count`` of what it changed and whether there are ``more`` chores, or ``None`` for no such run."""

    def read(self, run_id: str, names: Sequence[str], *, most: int) -> tuple[RunRecord, list[str]] | None:
        """The record, and the named parts until they pass ``most`` bytes. A missing part is empty."""

    def scan(self) -> Iterator[RunRecord]:
        """Every run, in no order and in many steps."""

    def journal(self, key: str, name: str, value: str | None, *, about: str, keep: int) -> str | None:
        """The entry that stands, after recording ``value`` if there was none."""


def workflow_store(store: Store) -> WorkflowStore:
    return store.part(redis=_redis, sqlite=_sqlite)


def _redis(store: Any) -> WorkflowStore:
    from .redis.store import RedisWorkflows

    return RedisWorkflows(store)


def _sqlite(store: Any) -> WorkflowStore:
    from .sql.store import SqliteWorkflows

    return SqliteWorkflows(store)
