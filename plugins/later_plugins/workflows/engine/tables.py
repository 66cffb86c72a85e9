"""What the engine of workflows needs of a store. Each method works in the step's transaction, and decides nothing."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from ...jobs.engine.tables import ShareToDelete


class RunTable(Protocol):
    def load(self, run_id: str) -> str | None: ...

    def save(self, run_id: str, record: str) -> None: ...

    def delete(self, run_id: str) -> None: ...

    def page(self, after: int) -> Sequence[tuple[int, str]]:
        """The next few ids of all, each with the cursor to go on from. The first page is after zero."""


class PartTable(Protocol):
    def get(self, run_id: str, name: str) -> str | None: ...

    def set(self, run_id: str, parts: Mapping[str, str]) -> None: ...

    def delete(self, run_id: str, name: str) -> None: ...

    def delete_some(self, run_id: str, share: ShareToDelete) -> None: ...


class ChoreTable(Protocol):
    def add(self, run_id: str, chore: str, places: Iterable[int]) -> None: ...

    def pop(self, run_id: str) -> tuple[str, int] | None:
        """Remove the run's oldest chore, and return it with its place."""


class TimerTable(Protocol):
    def set(self, name: str, due: int) -> None: ...

    def delete(self, name: str) -> None: ...

    def due(self, time: int, count: int) -> list[str]:
        """Soonest first."""

    def next_due(self) -> int | None: ...


class JournalTable(Protocol):
    def entry(self, key: str, name: str) -> str | None: ...

    def add(self, key: str, name: str, value: str) -> None:
        """Unless there is an entry of that name."""

    def about(self, key: str) -> str | None:
        """Whose journal it is, as JSON."""

    def set_about(self, key: str, about: str) -> None: ...

    def delete_some(self, key: str, share: ShareToDelete) -> None: ...


@dataclass
class Tables:
    runs: RunTable
    parts: PartTable
    chores: ChoreTable
    timers: TimerTable
    journals: JournalTable
