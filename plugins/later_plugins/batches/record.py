"""What a store keeps of a batch."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..jobs.record import Draft


class Member(NamedTuple):
    key: str | None
    draft: Draft


@dataclass
class BatchRecord:
    """Times are in milliseconds."""

    id: str
    """Its name, escaped."""
    name: str
    uid: str
    """Tells it from a later batch of the same name."""
    keep: int
    keep_unread: int
    max_failures: int | None = None
    created: int = 0

    total: int = 0
    succeeded: int = 0
    failed: int = 0
    cancelled: int = 0
    largest: int = 0
    """The size of its largest result, from which the size of a page follows."""

    open: bool = False
    aborted: str | None = None
    """Why its block did not run to the end."""
    excused: bool = False
    """It was aborted by an attempt of a member that has been run again, which is no failure of its parent."""
    stopped: bool = False
    sweep: dict[str, Any] | None = None
    """A cancel or a retry on its way through the members: ``kind``, ``next`` and ``stop``."""
    done: bool = False
    read: bool = False
    expires: int = 0
    """When it is given up, if open, or deleted, if done."""
    timer: int = 0

    announced: bool = False
    """Its callbacks have been launched for the members that it has."""
    launched: int = 0
    failed_callbacks: dict[str, bool] = field(default_factory=dict)

    parent: dict[str, str] | None = None
    depth: int = 0
    counted: str | None = None
    """The count in its parent that it is part of."""

    @property
    def pending(self) -> int:
        return self.total - self.succeeded - self.failed - self.cancelled
