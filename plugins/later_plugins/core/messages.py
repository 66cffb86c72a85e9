"""What passes between a host and the store."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, NamedTuple

from . import jsonvalue
from .errors import Failure

JobState = Literal["scheduled", "waiting", "queued", "running", "succeeded", "failed", "cancelled", "expired"]
ENDED = frozenset({"succeeded", "failed", "cancelled", "expired"})


def unmarked(job_id: str) -> str:
    """The host's own id, without the mark that sets apart two jobs which were given the same one."""
    return job_id.partition("~~")[0]


class Route(NamedTuple):
    """Where a job runs. ``broker`` starts with the host's name and holds no ``|``."""

    broker: str
    queue: str

    @classmethod
    def parse(cls, text: str) -> Route:
        return cls(*text.split("|", 1))

    def __str__(self) -> str:
        return "|".join(self)


@dataclass
class Message:
    """A call as its host serialized it. Times are in milliseconds."""

    task: str
    route: Route
    payload: str
    """ASCII that only the host reads."""
    priority: int = 0
    """Higher leaves a waiting room sooner."""
    due: int | None = None
    deadline: int | None = None
    delay: int | None = None
    """Like ``due``, but counted from when the job is launched."""
    lifetime: int | None = None
    """Like ``deadline``, but counted from when the job is due."""
    redelivers: bool = False
    """Whether the job runs again, rather than being ``Lost``, if its worker dies."""
    held_by_host: bool = False
    """The host holds it for a reason of its own, so it meets its waiting rooms only at a worker."""
    rewritten: bool = False
    """The application's sending code changed the call, so the same holds."""
    sent: str | None = None
    """The ``send_time`` of one that was sent in its host's own way, if its sender noted that."""


@dataclass
class Ticket:
    """What a published message carries so that a worker can find its record."""

    store: str
    id: str
    attempt: int


@dataclass
class Outgoing:
    """A job on its way out of the store: for its host to publish, or for a worker that has taken it."""

    ticket: Ticket
    task: str
    queue: str
    payload: str
    state: str
    rerun: bool = False
    """It had ended and starts afresh, with all its retries."""
    known_to_host: bool = False
    """Its host has had it before."""
    published: int = 0
    """When its message was sent, by the store's clock; zero if it has had none."""
    retried: int = 0
    redelivered: bool = False


@dataclass
class HandedBackJob:
    """A job that goes back to its host for good. Times are in milliseconds."""

    job: Outgoing
    due: int | None
    """``None`` if it may start now."""
    deadline: int | None
    held_by_host: bool


@dataclass
class Outcome:
    """How an attempt ended. After ``retrying`` comes a next attempt; after ``returned``, this one again."""

    state: Literal["succeeded", "failed", "cancelled", "expired", "retrying", "returned"]
    value: Any = field(default=None, repr=False)
    failure: Failure | None = None
    next: Mapping[str, Any] | None = None
    """The next attempt as a draft, if the store is to keep it. Otherwise the host sends it."""

    @classmethod
    def failed(cls, error: BaseException, trace: str | None = None) -> Outcome:
        return cls("failed", failure=Failure.of(error, trace))

    @property
    def failure_json(self) -> str | None:
        return None if self.failure is None else jsonvalue.encode(asdict(self.failure))
