"""*Arrived*: a message has reached a worker, which has not taken a slot for it yet."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..core.errors import ConfigurationError, LaterError
from ..core.ids import nonce
from ..core.messages import Message, Ticket, unmarked
from ..jobs.plugins import revived
from ..jobs.record import draft_of
from ..jobs.store import job_store
from ..rooms.task_rooms import TaskRooms
from ..storage.base import Store
from .carrying import carrier

_UNPLACED = "!"
"""The shape of a job whose key or cost cannot be worked out."""


class WrongStore(LaterError):
    """The message belongs to another store. The host hands it back to the broker, for a worker that has that one."""


@dataclass
class Received:
    """A message, as far as the gate needs to know it."""

    id: str
    attempt: int
    ticket: Ticket | None
    rooms: TaskRooms
    args: Sequence[Any]
    kwargs: Mapping[str, Any]
    message: Callable[[], Message]
    """Makes the form in which it is parked, which most messages never need."""
    early: bool = False
    """It names a time to run, which may be still to come."""
    redelivered: bool = False
    digest: str | None = None
    nonce: str = field(default_factory=nonce)


@dataclass
class Arrival:
    action: str
    """``run``, ``park`` (the store has it now) or ``drop`` (a copy, or a job that has ended)."""
    state: str
    ticket: Ticket
    refusal: str | None = None
    """Why the job must fail when it starts."""


def job_id_of(ticket: Ticket) -> str:
    """The host's id for a job, which a record's id extends when two live jobs share one."""
    return unmarked(ticket.id)


def arrive(store: Store, received: Received) -> Arrival:
    """Safe to repeat with the same ``received``, as it must be after ``StoreUnavailable``."""
    ticket, rooms = received.ticket, received.rooms
    if ticket and ticket.store != store.id and ticket.store != store.identify():
        raise WrongStore(
            f"job {received.id} was sent through the store {ticket.store}, but this worker uses {store.location}, "
            f"which is {store.id}. It is handed back unrun: give senders and workers the same store, or purge the "
            "queue if that store has been wiped"
        )
    if ticket and (ticket.attempt, ticket.shape) == (received.attempt, rooms.shape) and not received.early:
        return Arrival("run", "queued", ticket)  # its start settles everything

    if ticket:
        carrier.hurry()  # the attempt before it may have just succeeded here, as with RQ's Repeat
    refusal = None
    try:
        fields = rooms.fields(revived(received.args), received.kwargs)
    except ConfigurationError as error:
        fields, refusal = {"shape": _UNPLACED}, str(error)
    fields |= {"attempt": received.attempt, "arrival": received.nonce, "digest": received.digest}
    fields |= {"adopted": True, "brief": True}
    draft = draft_of(ticket.id if ticket else received.id, received.message(), fields)
    jobs = job_store(store)
    verdict = jobs.arrive(draft, ticketed=ticket is not None, redelivered=received.redelivered)
    if verdict.action == "taken":
        draft["id"] = f"{received.id}~~{received.nonce[:12]}"
        verdict = jobs.arrive(draft, ticketed=False, redelivered=False)
    return Arrival(
        verdict.action, verdict.state, Ticket(store.id, draft["id"], received.attempt, draft["shape"]), refusal
    )
