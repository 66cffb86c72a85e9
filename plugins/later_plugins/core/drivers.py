"""What the test fixture and a host need of each other to run jobs in one process."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from .errors import Failure
from .hosts import Host


@dataclass(frozen=True)
class Run:
    """One start of a job's body."""

    task: str
    args: Sequence[Any]
    kwargs: Mapping[str, Any]
    failure: Failure | None = None


@dataclass(frozen=True)
class Bench:
    folder: Path
    now: Callable[[], int]
    """The virtual clock, in milliseconds."""
    patch: Callable[[object, str, object], None]
    """Sets an attribute until the test ends."""
    record: Callable[[Run], None]


class Driver(Protocol):
    @property
    def host(self) -> Host: ...

    def work(self) -> bool:
        """Deliver one message to the real gate, and run it if it passes. False if there was none."""

    def next_due(self) -> int | None:
        """When the host itself next has something to send."""

    def identify(self, target: object) -> str | None:
        """The task name, if ``target`` is this host's to run."""

    def close(self) -> None: ...
