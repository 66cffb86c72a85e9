"""The job that this thread or task is running."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, Protocol

from ..storage.base import Store


@dataclass
class Running:
    store: Store
    id: str
    token: str
    owner: Mapping[str, Any] | None = None
    needs: Sequence[Mapping[str, Any]] = ()
    room_names: Mapping[Any, str] = field(default_factory=dict)
    """The name that each of its rooms goes by, for those declared without one."""
    settled: dict[str, bool] = field(default_factory=dict)
    """The limits whose true cost has been given, and whether that was the whole of it."""
    refusal: tuple[BaseException, Any] | None = None
    """An error from a turn inside this one, and the ``RetryAfter`` that it was found to mean."""

    def owned_by(self, kind: str) -> Mapping[str, Any] | None:
        return self.owner if self.owner and self.owner["kind"] == kind else None


class Declined(BaseException):
    """The job is not to run now. It passes through a body's decorators, which must not take it for a failure."""

    def __init__(self, error: Exception | None = None) -> None:
        """With ``error`` the job fails. Otherwise it goes back to the store, or has ended there."""
        self.error = error


class JournalListener(Protocol):
    def entry_read(self, found: bool) -> None:
        """Unless it was ``found``, the call is made next."""

    def entry_written(self) -> None: ...


running: ContextVar[Running | None] = ContextVar("later_running", default=None)
journal_listener: ContextVar[JournalListener | None] = ContextVar("later_journal_listener", default=None)
in_journal: ContextVar[bool] = ContextVar("later_in_journal", default=False)
"""Whether a call that ``journal`` makes is under way."""
