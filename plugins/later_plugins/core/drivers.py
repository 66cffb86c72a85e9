"""What the test fixture and a host need of each other to run jobs in one process."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

from .errors import Failure
from .host_api import Host


@dataclass(frozen=True)
class Run:
    """One start of a job's body."""

    task: str
    args: Sequence[Any]
    kwargs: Mapping[str, Any]
    failure: Failure | None = None


@dataclass(frozen=True)
class Sandbox:
    folder: Path
    now: Callable[[], int]
    """The virtual clock, in milliseconds."""
    patch: Callable[[object, str, object], None]
    """Sets an attribute until the test ends."""
    record: Callable[[Run], None]


Arguments = tuple[Sequence[Any], Mapping[str, Any]]


@runtime_checkable
class BrokerDriver(Protocol):
    """What a matcher also needs of a host that has its own messages and timers."""

    def arguments(self, job_id: str, queue: str, payload: str) -> Arguments:
        """Those of a job in the store."""

    def timed(self, task: str) -> Iterable[tuple[int, Arguments]]:
        """The task's jobs that the host itself holds for a time, with that time."""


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
