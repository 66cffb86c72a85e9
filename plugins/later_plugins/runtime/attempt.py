"""*Started* and *finished*: one attempt at a job, in the process that runs it."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from contextvars import Token
from functools import partial
from typing import Any

from ..core import resultjson
from ..core.durations import describe
from ..core.errors import ConfigurationError, Failure, SerializationError
from ..core.hosts import Host
from ..core.messages import Outcome, Ticket
from ..core.text import escape
from ..jobs.leases import leases
from ..jobs.plugins import revived
from ..jobs.record import Success, Verdict
from ..jobs.running import Running, running
from ..jobs.sending import publish
from ..jobs.store import job_store
from ..rooms.retry_after import MOST_TIMES, MOST_WAIT, RetryAfter, WaitedTooLong
from ..rooms.task_rooms import NO_ROOMS, TaskRooms
from ..rooms.visit import Visit
from ..storage.base import persist
from ..storage.current import current_store
from .carrying import carrier

_NOT_ASKED = Verdict("unknown", "")
_SUCCEEDED = Outcome("succeeded")
_FRESH = 0.02
"""A start that took longer than this to come back may have sat out a stall, and is made again."""


class Attempt:
    """Steps here wait for a store that is away: a limited job must not run, and an outcome must not be lost."""

    def __init__(self, host: Host, ticket: Ticket, token: str, rooms: TaskRooms = NO_ROOMS) -> None:
        self.ticket = ticket
        self._host, self._token, self._rooms = host, token, rooms
        self._store = current_store(host)
        self._jobs = job_store(self._store)
        self._verdict = _NOT_ASKED
        self._context: Token[Running | None] | None = None
        self._asked = 0.0
        self._carried = False

    @property
    def state(self) -> str:
        """The record's state at the last step: why the attempt did not start, if it did not."""
        return self._verdict.state

    @property
    def owned(self) -> bool:
        """Whether a batch or a handle waits for its result."""
        return self._verdict.keeps_result or self._verdict.owner is not None

    def start(self, args: Sequence[Any] = (), kwargs: Mapping[str, Any] | None = None) -> bool:
        """Call this just before the body. False if the body must not run; raises if the job must fail instead."""
        self._asked = time.monotonic()
        verdict = self._start()
        if verdict.needs and time.monotonic() - self._asked > _FRESH:
            verdict = self._start()
        if verdict.action == "unknown":
            pass_in_place(self._rooms, args, kwargs or {})
            return True
        if verdict.action != "run":
            return False
        leases.hold((self._store, self.ticket.id, self._token))
        job = Running(self._store, self.ticket.id, self._token, verdict.owner, verdict.needs or (), self._rooms.names)
        self._context = running.set(job)
        if verdict.refusal:
            raise ConfigurationError(verdict.refusal)
        return True

    def postpone(self, error: RetryAfter) -> None:
        """Put the job back for as long as the provider asked. Raises if it must fail instead."""
        if self._verdict.action != "run" or self._host.eager:
            raise error
        rooms, delay = self._rooms_to_pause(error), error.wait.counted_from(persist(self._store.now))
        caps = {"most_times": MOST_TIMES, "most_wait": MOST_WAIT}
        verdict = persist(lambda: self._jobs.postpone(self.ticket.id, self._token, delay, rooms, **caps))
        if verdict.action == "run":
            limits = f"more than {MOST_TIMES:,} times, or for more than {describe(MOST_WAIT)} in all"
            raise WaitedTooLong(f"the job was told to wait {limits}") from error
        self._verdict = verdict
        self.leave()

    def finish(self, outcome: Outcome, *, may_carry: bool = False) -> None:
        """With ``may_carry``, a success may be left to ``carrier``, which the host must then flush in good time."""
        try:
            self._leave_context()
            value = None
            if outcome.state == "succeeded" and self._verdict.keeps_result:
                outcome, value = kept_result(outcome.value)
            if may_carry and outcome.state == "succeeded" and outcome.failure is None and not self._rooms.heed_ends:
                success = Success(self.ticket.id, self.ticket.attempt, self._token, value)
                self._carried = carrier.carry(self._store, success, self._asked)
            if not self._carried:
                persist(lambda: commit(self._host, self.ticket, self._token, outcome, value))
        finally:
            self.leave()

    def leave(self) -> None:
        """Let go of the attempt, whether or not its outcome is known."""
        self._leave_context()
        if not self._carried:
            leases.drop((self._store, self.ticket.id, self._token))

    def _start(self) -> Verdict:
        start = partial(self._jobs.start, self.ticket, self._token, self._rooms.definitions or None)
        self._verdict = persist(partial(carrier.along, self._store, start))
        return self._verdict

    def _leave_context(self) -> None:
        if self._context is not None:
            running.reset(self._context)
            self._context = None

    def _rooms_to_pause(self, error: RetryAfter) -> list[str]:
        names = self._rooms.names
        if error.room is None:
            chosen = [room for room in names if room.key is not None] or list(names)
        else:
            wanted = error.room if isinstance(error.room, str) else names.get(error.room, error.room.name)
            chosen = [room for room, name in names.items() if name == wanted]
            if not chosen:
                raise ConfigurationError(f"RetryAfter names the room {wanted!r}, which this job is not in") from error
        return [escape(names[room]) for room in chosen]


def kept_result(value: object) -> tuple[Outcome, str | None]:
    """A success with its value as JSON. One whose value cannot be kept is still a success, and says why."""
    try:
        return _SUCCEEDED, resultjson.encode(value)
    except SerializationError as error:
        return Outcome("succeeded", failure=Failure.of(error, trace=" ")), None


def commit(host: Host, ticket: Ticket, token: str, outcome: Outcome, value: str | None = None) -> bool:
    """Record an outcome once. False if it did not count, because the job has moved on."""
    store = current_store(host)
    reply = job_store(store).finish(
        ticket,
        token,
        outcome.state,
        value=value,
        failure=outcome.failure_json,
        detail=outcome.failure.summary if outcome.failure else None,
        resend_in=outcome.resend_in,
        claim=host.broker if host.eager else None,
    )
    publish(store, host, reply.outgoing)
    return reply.result


def pass_in_place(rooms: TaskRooms, args: Sequence[Any], kwargs: Mapping[str, Any]) -> None:
    """Keep the limit for a job that has no record to park, as when the store has lost its data."""
    if rooms:
        visit = Visit(", ".join(rooms.names.values()), rooms.definitions, rooms.needs(revived(args), kwargs), None)
        visit.leave(persist(lambda: visit.wait(lambda: None)))
