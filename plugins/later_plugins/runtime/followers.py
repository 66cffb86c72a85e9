"""The followers of a coalesced call, in the process that runs it, and what a host does for them."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from ..coalescing.store import item_store
from ..core.errors import StoreUnavailable
from ..core.messages import Outcome, Outgoing
from ..jobs.attempts import Completion
from ..jobs.constants import MOST_BYTES
from ..rooms.constants import ITEMS_PER_STEP
from ..rooms.entries import Entry
from ..storage.base import Store
from .arrival import Start
from .attempt import Attempt, completion_of, kept_result
from .outages import store_link
from .runtime import WorkerRuntime

_SUCCEEDED = Outcome("succeeded")


class ItemCall(NamedTuple):
    """What a host reads in a follower's stored call."""

    args: Sequence[Any]
    kwargs: Mapping[str, Any]
    time_limit: object = None
    carrier: object = None
    """Where its sender's trace is."""


@dataclass
class Item:
    """A follower, in the process that runs its call."""

    job: Outgoing
    start: Start
    value: Any = None
    carrier: object = None
    result: Any = None
    """What the body gave for it. An exception is its failure."""

    def completion(self, outcome: Outcome = _SUCCEEDED) -> Completion:
        value = None
        if outcome.state == "succeeded" and self.start.verdict.keeps_result:
            outcome, value = kept_result(self.result)
        return completion_of(self.start.ticket, self.start.token, outcome, value)


class HostItems(ABC):
    """What a host does for the followers of one call."""

    time_limit: object = None
    """The leader's, in the host's own form. An item with another does not share its call."""

    @abstractmethod
    def calls(self, jobs: Sequence[Outgoing], most_bytes: int) -> Iterator[ItemCall | None]:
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


def record(store: Store, leader_id: str, token: str, completions: Sequence[Completion]) -> None:
    """How followers ended. If the store is down, each is kept for it, and goes before the leader's own."""
    link = store_link(store)
    try:
        while completions:
            step = partial(item_store(store).finish, leader_id, token, _first_step(completions))
            completions = completions[link.ask(step) :]
    except StoreUnavailable:
        for completion in completions:
            link.tell_later(completion)


def _first_step(completions: Sequence[Completion]) -> Sequence[Completion]:
    """As many as one step should be sent."""
    size = 0
    for count, each in enumerate(completions[:ITEMS_PER_STEP], start=1):
        size += len(each.value or "") + len(each.failure or "") + len((each.next or {}).get("payload", ""))
        if size >= MOST_BYTES:
            return completions[:count]
    return completions[:ITEMS_PER_STEP]
