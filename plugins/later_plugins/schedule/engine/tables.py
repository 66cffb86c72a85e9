"""What the engine of schedules needs of a store, within one transaction. Records and drafts are JSON text."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from typing import Protocol

DueRow = tuple[str, str, int]
"""A schedule's id, its record and the size of its draft."""


class Tables(Protocol):
    def next_due_time(self, broker: str) -> int | None: ...

    def due(self, broker: str, time: int, count: int) -> AbstractContextManager[Iterable[DueRow]]:
        """The earliest first. The reader may stop early."""

    def records(self, ids: Sequence[str]) -> list[str]:
        """Those that exist."""

    def records_between(self, after: str, before: str, count: int) -> list[str]:
        """In the order of their ids."""

    def stamp(self, schedule_id: str) -> str | None: ...

    def draft(self, schedule_id: str) -> str | None: ...

    def save(self, schedule_id: str, broker: str, due: int | None, stamp: str, record: str, draft: str | None) -> None:
        """With no ``draft``, the stored one stays."""

    def delete(self, schedule_id: str) -> None: ...

    def delete_draft(self, schedule_id: str) -> None: ...

    def clear_due_times(self, ids: Sequence[str]) -> None: ...
