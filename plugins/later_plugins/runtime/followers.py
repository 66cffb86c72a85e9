"""The followers of a coalesced call, in the process that runs it, and what a host does for them."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from ..core.messages import Outcome, Outgoing
from ..jobs.attempts import Completion
from ..rooms.entries import Entry
from .arrival import Start
from .attempt import Attempt, completion_of, kept_result
from .runtime import WorkerRuntime

Arguments = tuple[Sequence[Any], Mapping[str, Any]]

_SUCCEEDED = Outcome("succeeded")


@dataclass
class Item:
    """A follower, in the process that runs its call."""

    job: Outgoing
    start: Start
    value: Any = None
    result: Any = None
    """What the body gave for it. An exception is its failure."""

    def completion(self, outcome: Outcome = _SUCCEEDED) -> Completion:
        value = None
        if outcome.state == "succeeded" and self.start.verdict.keeps_result:
            outcome, value = kept_result(self.result)
        return completion_of(self.start.ticket, self.start.token, outcome, value)


class HostItems(ABC):
    """What a host does for the followers of one call."""

    @abstractmethod
    def arguments(self, jobs: Sequence[Outgoing], most_bytes: int) -> Iterator[Arguments | None]:
        """``None`` for a job that cannot be read, or that the host may not run.

        A host that keeps arguments where the store cannot weigh them stops at ``most_bytes``.
        """

    @abstractmethod
    def end(self, item: Item) -> Completion:
        """Do all that the host does when a job's body has returned or raised."""


class EndedAttempt(Attempt):
    """For a host that goes through its usual steps for a follower, with ``replay`` in place of the body."""

    def __init__(self, runtime: WorkerRuntime, item: Item) -> None:
        super().__init__(runtime, item.start)
        self._item = item
        self.ended = Completion(self.ticket.id, self.token, "lost")

    def replay(self) -> Any:
        if isinstance(self._item.result, BaseException):
            raise self._item.result
        return self._item.result

    @contextmanager
    def around_body(self, entry: Entry, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Iterator[None]:
        yield

    def refusal(self, error: BaseException) -> None:
        return None

    def finish(self, outcome: Outcome, *, publishes: bool = False) -> None:
        self.ended = self.completion(outcome)
        self.leave()
