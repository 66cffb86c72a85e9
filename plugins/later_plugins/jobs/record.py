"""The job record, and the draft that it is made from."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from ..core.errors import Failure
from ..core.messages import Message, Outgoing, Route, Ticket

NEVER = 90_000_000_000_000
"""A time that does not come, small enough for Lua to write exactly."""

HERE = Route("here", "")
"""The route of a caller who waits in place, and so is never published."""

PULLED = "local:"
"""Starts the name of a broker that is the store itself. Its jobs are never published: workers take them."""

READY = "ready"
"""The topic that wakes those workers."""

Draft = dict[str, Any]
"""A job before its launch, as JSON: fields of ``Job``, with ``payload``, ``delay``, ``lifetime`` and ``rooms``."""


@dataclass
class Job:
    """What a store keeps of a job. Fields at their default are not stored. Times are in milliseconds."""

    id: str
    task: str
    route: str
    state: str = ""
    attempt: int = 0
    created: int = 0
    order: int = 0
    priority: int = 0
    due: int | None = None
    deadline: int | None = None
    expires: int | None = None
    """When the lease or the permit lapses, or when an ended record is deleted."""
    key: str | None = None
    tags: list[str] | None = None
    owner: dict[str, Any] | None = None
    """The batch, schedule or workflow to tell of its end; ``kind`` says which."""
    keeps_result: bool = False
    brief: bool = False
    """Nobody holds a handle to it, so after a success it is kept for an hour at most."""
    redelivers: bool = False

    # The worker that runs it.
    token: str | None = None
    lease: int = 0
    losses: int = 0
    retried: int = 0
    """How many retries it has spent, where no host counts them."""
    postponed: dict[str, int] | None = None

    # Its messages.
    published: int = 0
    """When the newest was taken to be published, or reached a worker."""
    adopted: bool = False
    """The host knows of it, and must be told if it ends in the store."""
    notice: bool = False
    """It is in the outbox for that reason alone."""
    astray: bool = False
    """It ended while its message was in the broker."""
    arrival: str | None = None
    digest: str | None = None
    retrying: bool = False
    """Its host is sending the next attempt."""
    resend: bool = False
    """The stored message can stand in for that one."""
    rerun: bool = False
    missed: bool = False
    copies: int | None = None
    """How often it went missing; set at all once a second copy may exist."""

    # Kept by the gate.
    shape: str | None = None
    needs: list[dict[str, Any]] | None = None
    lane: bool = False
    place: int | None = None
    front: bool = False
    permit: bool = False
    released: bool = False
    started: int | None = None

    # Kept by its owner.
    opened: list[str] | None = None

    @property
    def broker(self) -> str:
        return self.route.partition("|")[0]

    @property
    def pulled(self) -> bool:
        return self.route.startswith(PULLED)

    @property
    def queue(self) -> str:
        return Route.parse(self.route).queue


@dataclass(frozen=True)
class Stored:
    """A record with everything that is kept beside it."""

    job: Job
    history: str
    value: str | None
    failure: Failure | None
    payload: str | None = None

    @classmethod
    def load(cls, found: Mapping[str, Any]) -> Stored:
        failure = Failure(**json.loads(found["failure"])) if found.get("failure") else None
        return cls(Job(**found["record"]), found["history"], found.get("value"), failure, found.get("payload"))


@dataclass
class Verdict:
    """What a worker must do with the message in its hands."""

    action: Literal["run", "park", "drop", "taken", "unknown"]
    state: str
    refusal: str | None = None
    """Why the job can never pass, and must fail instead of running."""
    owner: dict[str, Any] | None = None
    keeps_result: bool = False
    needs: list[dict[str, Any]] | None = None


class Success(NamedTuple):
    """An attempt that has succeeded, with its result as JSON if that is kept."""

    id: str
    attempt: int
    token: str
    value: str | None


@dataclass(frozen=True)
class Worker:
    id: str
    name: str
    routes: list[str] = field(default_factory=list)
    expires: int = 0


def earliest(*times: int | None) -> int:
    """Zero is a time like any other."""
    return min((time for time in times if time is not None), default=NEVER)


def draft_of(job_id: str, message: Message, fields: Mapping[str, Any]) -> Draft:
    """``fields`` go over the message's own. Whatever is ``None`` or ``False`` is left out."""
    draft = {name: value for name, value in vars(message).items() if value is not None and value is not False}
    draft["id"], draft["route"] = job_id, str(message.route)
    draft.pop("waits_in_host", None)
    for name, value in fields.items():
        if value is not None and value is not False:
            draft[name] = value
    return draft


def outgoing_of(store_id: str, found: Mapping[str, Any]) -> Outgoing:
    ticket = Ticket(store_id, found["id"], found["attempt"], found.get("shape"))
    flags = {name: bool(found.get(name)) for name in ("permitted", "retrying", "rerun", "adopted")}
    queue, published = Route.parse(found["route"]).queue, found.get("published", 0)
    return Outgoing(ticket, found["task"], queue, found["payload"], found["state"], published=published, **flags)
