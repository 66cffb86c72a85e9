"""The job record, and the draft that it is made from."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from ..core.errors import Failure
from ..core.messages import Message, Outgoing, Route, Ticket
from ..core.records import load
from ..core.secrets import Masked

NEVER = 90_000_000_000_000
"""A time that does not come, small enough for Lua to write exactly."""

HERE = Route("here", "")
"""The route of a caller who waits in place, and so is never published."""

LOCAL = "local:"
"""Starts the name of a broker that is the store itself. Its jobs are never published: workers take them."""

Names = list[str]
Needs = list[dict[str, Any]]
"""The ``limit`` and ``cost`` of each of a job's rooms."""

Draft = dict[str, Any]
"""A job before its launch, as JSON: fields of ``Job``, with ``payload``, ``delay``, ``lifetime`` and ``rooms``."""

Keep = bool | Literal["unfinished"]
"""Whether a new job yields to the one that holds its key, or only to one that has not ended."""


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
    start_within: int | None = None
    """Its deadline is so long after it is due, and moves when it is rescheduled."""
    delete_at: int | None = None
    key: str | None = None
    first_change: int | None = None
    """When the first was sent of the jobs that have replaced one another under its key, none having started."""
    took_place: bool = False
    """Its ``place`` is that of a job which it replaced, and counts outside rooms too."""
    tags: Names | None = None
    owner: dict[str, Any] | None = None
    """The batch, schedule or workflow to tell of its end; ``kind`` says which."""
    keeps_result: bool = False
    short_retention: bool = False
    """Nobody holds a handle to it, so after a success it is kept for an hour at most."""
    redelivers: bool = False
    masked: Masked = None
    large: int = 0
    """The size of its payload, if that is enough to slow a step down."""

    # The worker that runs it.
    token: str | None = None
    lease: int = 0
    lease_ends: int | None = None
    graced: bool = False
    """Its lease ran out while no pump was there, and has been lengthened once."""
    lost_token: str | None = None
    """The token of a worker that was taken for dead, whose success still counts until another starts."""
    losses: int = 0
    redelivered: bool = False
    """A worker has had this attempt before, and gave it back or was lost."""
    counted: bool = False
    """Its next start has been counted already, as one that was taken back."""
    retried: int = 0
    postponed: dict[str, int] | None = None

    # Its messages.
    list: Literal["unpublished", "published", "offered"] | None = None
    published: int = 0
    """When this attempt went to the broker, or came from it."""
    in_broker: int = 0
    """How many of its messages have not reached a worker."""
    known_to_host: bool = False
    introduced: Literal["new", "rerun"] | None = None
    """Its latest start was the first that its host could learn of it, or of its rerun."""
    held_by_host: bool = False
    """The host will queue it by itself: after its dependencies, or for a retry of its own."""
    unannounced: bool = False
    """It ended in the store, and its host has not been told."""
    arrival: str | None = None
    """The mark of the delivery that last brought it to a worker."""
    message_digest: str | None = None
    sent: str | None = None
    rerun: bool = False

    # Kept by the gate.
    rooms_digest: str | None = None
    needs: Needs | None = None
    parked: bool = False
    place: int | None = None
    front: bool = False
    set_aside: bool = False
    """A worker of its queue does not know its task, so it waits apart for one that does."""
    charged: int | None = None
    """When its limits were charged for the attempt that is running."""
    turns: dict[str, Any] | None = None
    """Left by ``enter(park=True)``: the ``limit`` that it parked for, its ``journaled`` blocks and its ``stalls``."""
    gathered: int | None = None
    """Since when it has waited for others to share a call with."""
    followers: Names | None = None
    """The other items of the call that it leads. They run under its lease, and their own ends ``NEVER``."""
    served: bool = False
    """One of its followers has succeeded, so to a breaker the call has."""

    # Kept for the indexes.
    limits: str | None = None
    """The limits that it last needed, joined by commas, once it has no ``needs``."""
    died: int | None = None
    """When it failed or expired."""

    # Kept by its owner.
    opened: Names | None = None

    @classmethod
    def load(cls, job_id: str, fields: dict[str, Any]) -> Job:
        """Keeps fields that it does not know. Those that are missing fall back on the class's defaults."""
        job = object.__new__(cls)
        job.__dict__, job.id = fields, job_id
        return job

    @property
    def broker(self) -> str:
        return self.route.partition("|")[0]

    @property
    def is_local(self) -> bool:
        return self.route.startswith(LOCAL)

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
        failure = load(Failure, json.loads(found["failure"])) if found.get("failure") else None
        job = Job.load(found["record"]["id"], dict(found["record"]))
        return cls(job, found["history"], found.get("value"), failure, found.get("payload"))


def earliest(*times: int | None) -> int:
    """Zero is a time like any other."""
    return min((time for time in times if time is not None), default=NEVER)


def draft_of(job_id: str, message: Message, fields: Mapping[str, Any]) -> Draft:
    """``fields`` go over the message's own. Whatever is ``None`` or ``False`` is left out."""
    draft = {name: value for name, value in vars(message).items() if value is not None and value is not False}
    draft["id"], draft["route"] = job_id, str(message.route)
    draft.pop("rewritten", None)
    for name, value in fields.items():
        if value is not None and value is not False:
            draft[name] = value
    return draft


def outgoing_of(store_id: str, found: Mapping[str, Any]) -> Outgoing:
    ticket, queue = Ticket(store_id, found["id"], found["attempt"]), found["route"].partition("|")[2]
    more = {
        name: found[name]
        for name in ("rerun", "known_to_host", "published", "retried", "redelivered")
        if found.get(name)
    }
    return Outgoing(ticket, found["task"], queue, found["payload"], found["state"], **more)
