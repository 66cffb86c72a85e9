"""A message has reached a worker."""

from __future__ import annotations

import logging
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

from ..core.errors import LaterError
from ..core.ids import nonce
from ..core.messages import Message, Ticket, unmarked
from ..core.secrets import to_mask
from ..jobs.arguments import revived
from ..jobs.attempts import Verdict
from ..jobs.record import draft_of
from ..jobs.store import job_store
from ..rooms.task_rooms import TaskRooms
from ..storage.base import Store, retry_forever

log = logging.getLogger("later")


class WrongStore(LaterError):
    """The message belongs to another store. It is dropped, and that store's workers take the job from there."""


@dataclass
class Start:
    """The store's answer about a job, for the process that will run it."""

    ticket: Ticket
    token: str
    verdict: Verdict
    asked: float
    """When the store was asked, by ``time.monotonic``, which all the processes of a machine share."""


@dataclass
class Received:
    """A message that is limited, names a time, or brings a new attempt."""

    id: str
    attempt: int
    ticket: Ticket | None
    rooms: TaskRooms
    args: Sequence[Any]
    kwargs: Mapping[str, Any]
    message: Callable[[], Message]
    """Makes the form in which the store keeps it."""
    redelivered: bool = False
    digest: str | None = None
    token: str = field(default_factory=nonce)
    turn: Mapping[str, Any] = field(default_factory=dict)
    """For a job that has run with no record, and is parked for a turn: the fields that ``body_run`` gave."""


def job_id_of(ticket: Ticket) -> str:
    """The host's id for a job, which a record's id extends when two live jobs share one."""
    return unmarked(ticket.id)


def is_ours(store: Store, ticket: Ticket, published: int) -> bool:
    """False for a message whose record was lost when the store was wiped. It runs as a new job."""
    if ticket.store == store.id or ticket.store == store.identify():
        return True
    if store.has_replaced(ticket.store, published):
        _say_once(
            f"jobs of the store {ticket.store} were left in the broker when {store.location} was wiped. "
            "They run, but their batches, workflows and handles are gone"
        )
        return False
    _say_once(
        message := f"this worker uses the store {store.location}, which is {store.id}, and drops the messages that "
        f"were sent through the store {ticket.store}. That store's workers will take those jobs from it after a "
        "lease: give senders and workers the same store"
    )
    raise WrongStore(message)


@cache
def _say_once(message: str) -> None:
    log.error("%s", message)


def start_published(store: Store, ticket: Ticket, token: str) -> Start:
    """Start a job with no room whose message is the one that the store published."""
    asked = time.monotonic()
    return Start(ticket, token, job_store(store).start(ticket, token), asked)


def park_unrecorded(store: Store, received: Received, wanted: Mapping[str, Any]) -> Start:
    """Give a job that has no room, and so has run with no record, one that waits for the turn it wants."""
    return retry_forever(lambda: arrive(store, replace(received, turn=wanted), slot_is_free=False))


def arrive(store: Store, received: Received, *, slot_is_free: bool) -> Start:
    """Start the job if it may go at once, or else leave it in the store. Safe to repeat with the same ``received``."""
    ticket, jobs = received.ticket, job_store(store)
    fields = received.rooms.guess(revived(received.args), received.kwargs, may_run_functions=False)
    fields |= {"attempt": received.attempt, "arrival": received.token, "message_digest": received.digest}
    fields["masked"] = to_mask(received.rooms.secrets)
    fields |= received.turn
    draft = draft_of(ticket.id if ticket else received.id, received.message(), fields | {"short_retention": True})
    asked = time.monotonic()
    verdict = jobs.arrive(draft, ticketed=bool(ticket), redelivered=received.redelivered, slot_is_free=slot_is_free)
    if verdict.action == "id_in_use":
        draft["id"] = f"{received.id}~~{(received.redelivered and received.digest) or received.token[:12]}"
        verdict = jobs.arrive(draft, ticketed=False, redelivered=received.redelivered, slot_is_free=slot_is_free)
    return Start(Ticket(store.id, draft["id"], received.attempt), received.token, verdict, asked)
