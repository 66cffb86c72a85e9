"""One attempt at a job, in the process that runs it."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import Token
from typing import Any, TypeVar

from ..core import resultjson
from ..core.errors import ConfigurationError, Failure, SerializationError, StoreUnavailable
from ..core.host_api import Host
from ..core.messages import Outcome, Ticket
from ..core.settings import settings
from ..core.text import escape
from ..core.time_limits import in_time
from ..jobs.arguments import revived
from ..jobs.attempts import Completion, Verdict
from ..jobs.leases import leases
from ..jobs.publishing import publish
from ..jobs.record import Needs
from ..jobs.running import Declined, Running, running
from ..jobs.store import job_store
from ..rooms.entries import Admission, Entry, current_entry
from ..rooms.parking import body_run
from ..rooms.providers.feedback import refusal_in
from ..rooms.retry_after import RetryAfter
from ..rooms.task_rooms import NO_ROOMS, TaskRooms
from ..storage.base import Store, retry_forever
from .arrival import Start, start_published
from .outages import store_link
from .reports import Postponement, Report, waited_too_long
from .runtime import WorkerRuntime

T = TypeVar("T")

_HANDED_BACK = Verdict("park", "queued")
_SUCCEEDED = Outcome("succeeded")
_FRESH = (0.01, 0.02)
"""A charge that is older than so many seconds is made again: after the way here, and after one stall on top."""


class Attempt:
    """If the store is down, the attempt's report is saved for the worker to send, so that its slot is freed."""

    def __init__(self, runtime: WorkerRuntime, start: Start, rooms: TaskRooms = NO_ROOMS) -> None:
        self.ticket, self.token, self.verdict = start.ticket, start.token, start.verdict
        self._host, self._rooms, self._asked = runtime.host, rooms, start.asked
        self._store, self._eager = runtime.store, runtime.host.eager
        self._jobs = job_store(self._store)
        self._context: Token[Running | None] | None = None
        self._unrun = False
        self.time_limits: Sequence[float] = ()
        """When its host will interrupt it, by ``time.monotonic``."""

    @classmethod
    def of_published(cls, runtime: WorkerRuntime, ticket: Ticket, token: str) -> Attempt:
        return cls(runtime, retry_forever(lambda: start_published(runtime.store, ticket, token)))

    @property
    def owned(self) -> bool:
        """Whether a batch or a handle waits for its result."""
        return self.verdict.keeps_result or self.verdict.owner is not None

    def enter(self) -> None:
        """Make it this thread's running job."""
        self._leave_context()
        leases.hold((self._store, self.ticket.id, self.token))
        owner, names = self.verdict.owner, self._rooms.names
        self._job = Running(self._store, self.ticket.id, self.token, owner, self._own_needs, names)
        self._context = running.set(self._job)

    def begin(self, args: Sequence[Any] = (), kwargs: Mapping[str, Any] | None = None) -> bool:
        """Call this just before the body, with its arguments. False if it must not run; raises if it must fail."""
        if self.verdict.action == "run":
            self.enter()  # a key function may ask for its batch
        try:
            return self._may_run(args, kwargs or {})
        finally:
            if self.verdict.action != "run":
                self.leave()

    @contextmanager
    def around_body(self, entry: Entry, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Iterator[None]:
        """Like ``begin``, but as late as the body's decorators allow. Raises ``Declined`` if it must not run."""
        if self.verdict.action == "run":
            self.enter()

        def last_look(args: Sequence[Any], kwargs: Mapping[str, Any]) -> None:
            try:
                allowed = self._may_run(args, kwargs)
            except Exception as error:
                raise Declined(error) from None
            if not allowed:
                raise Declined
            entry.has_paid = self.verdict.action == "run"  # a job whose record is gone takes its turn in place

        waits = self._rooms.waits_for_arguments and self.verdict.action in ("run", "unknown")
        entry.expect(self._rooms, last_look)
        if not waits:
            entry.last_look = None
            last_look(args, kwargs)
        may_park = self.verdict.action == "run" and not self._eager
        with (
            body_run(self._job, self.verdict.turns, self._park) if may_park else nullcontext(),
            nullcontext() if entry.has_paid or self._rooms.guards else in_place(self._rooms, args, kwargs),
        ):
            yield
        if self.verdict.action not in ("run", "unknown"):  # a decorator has swallowed it
            raise Declined

    def refusal(self, error: BaseException) -> RetryAfter | None:
        """What to ``postpone`` for, if that is what the body's error means."""
        if isinstance(error, RetryAfter):
            return error
        return refusal_in(error, [self._job]) if self.verdict.action == "run" and not self._eager else None

    def postpone(self, error: RetryAfter) -> None:
        """Put the job back for as long as the provider asked. Raises if it must fail instead."""
        if self.verdict.action != "run" or self._eager:
            raise error
        rooms = self._rooms_to_pause(error)
        try:
            now = self._ask_once(self._store.now)
        except StoreUnavailable:
            now = time.time_ns() // 1_000_000
        delay = error.wait.counted_from(now)
        note = Postponement(self.ticket.id, self.token, delay, rooms, time.time(), error.wait.guessed)
        verdict = self._ask(lambda: note.tell(self._jobs), note) or _HANDED_BACK
        if verdict.action == "run":
            raise waited_too_long() from error
        self.verdict = verdict
        self.leave()

    def note_unrun(self) -> None:
        """The host could not load the job, so its failure is not its body's."""
        self._unrun = True

    def completion(self, outcome: Outcome) -> Completion:
        value = None
        if outcome.state == "succeeded" and self.verdict.keeps_result:
            outcome, value = kept_result(outcome.value)
        unstarted = self._unrun and outcome.state == "failed"
        return completion_of(self.ticket, self.token, outcome, value, unstarted=unstarted)

    def finish(self, outcome: Outcome, *, publishes: bool = False) -> None:
        """With ``publishes``, what it launches, such as a workflow's next step, does not wait for a pump."""
        try:
            self._leave_context()
            completion = self.completion(outcome)
            claims = self._eager or (publishes and self.verdict.owner is not None)
            self._ask(lambda: commit(self._store, self._host, completion, claims=claims), completion)
        finally:
            self.leave()

    def leave(self) -> None:
        """Let go of the attempt, whether or not its outcome is known."""
        self._leave_context()
        leases.drop((self._store, self.ticket.id, self.token))

    @property
    def _own_needs(self) -> Needs:
        """Those of its rooms, without that of a turn which it has in hand."""
        return [need for need in self.verdict.needs or () if "entered" not in need]

    def _park(self, wanted: Mapping[str, Any]) -> None:
        completion = Completion(self.ticket.id, self.token, "parked", next=wanted)
        self._ask(lambda: self._jobs.finish(completion), completion)
        self.verdict = _HANDED_BACK
        self.leave()

    def _may_run(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> bool:
        self._unrun = True  # unless it gets to the end
        if self.verdict.action == "run":
            self._keep_the_promise(args, kwargs)
        if self.verdict.action == "run" and self.verdict.refusal:
            raise ConfigurationError(self.verdict.refusal)
        self._unrun = False
        return self.verdict.action in ("run", "unknown")

    def _keep_the_promise(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> None:
        """A limit is about the body: the charge must be for the key that it sees, by this code's rules, and fresh."""
        verdict, rooms = self.verdict, self._rooms
        placement: dict[str, Any] = {"rooms_digest": verdict.rooms_digest, "rooms": rooms.definitions}
        charged = [{"limit": need["limit"], "cost": need["cost"]} for need in self._own_needs]
        wrong = not rooms.rules <= verdict.rules.keys()
        if verdict.rooms_digest != rooms.digest and (needs := rooms.needs(revived(args), kwargs)) != charged:
            placement |= {"rooms_digest": rooms.digest, "needs": needs}
            wrong = True
        for fresh in _FRESH if rooms else (settings().lease / 2_000,):
            if self.verdict.action != "run" or not (wrong or time.monotonic() - self._asked > fresh):
                return
            wrong = False
            unbegun = Completion.unbegun(self.ticket.id, self.token)
            self.verdict = self._ask(lambda: self._start_again(placement), unbegun) or _HANDED_BACK
            self._job.needs = self._own_needs

    def _start_again(self, placement: Mapping[str, Any]) -> Verdict:
        self._asked = time.monotonic()
        given = {name: value for name, value in placement.items() if value}
        return self._jobs.start(self.ticket, self.token, given, again=True)

    def _ask(self, step: Callable[[], T], otherwise: Report) -> T | None:
        """``None`` if the store is down and will be told ``otherwise``. With no worker or disk for that, it waits."""
        if not self._eager:
            try:
                return self._ask_once(step)
            except StoreUnavailable:
                if store_link(self._store).keep(otherwise):
                    return None
        return retry_forever(step)

    def _ask_once(self, step: Callable[[], T]) -> T:
        link = store_link(self._store)
        return in_time(lambda: link.ask(step), self.time_limits)

    def _leave_context(self) -> None:
        if self._context is not None:
            running.reset(self._context)
            self._context = None

    def _rooms_to_pause(self, error: RetryAfter) -> list[str]:
        if error.limits is not None:
            return [need["limit"].partition(":")[0] for need in self._job.needs if need["limit"] in error.limits]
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


def completion_of(
    ticket: Ticket, token: str, outcome: Outcome, value: str | None = None, *, unstarted: bool = False
) -> Completion:
    detail = outcome.failure.summary if outcome.failure else None
    failure = None if outcome.state == "retrying" else outcome.failure_json
    return Completion(ticket.id, token, outcome.state, value, failure, detail, outcome.next, unstarted, ticket.attempt)


def commit(store: Store, host: Host, completion: Completion, *, claims: bool = False) -> bool:
    """Record a completion once. False if it did not count, because the job has moved on."""
    reply = job_store(store).finish(completion, claim=host.broker if claims else None)
    publish(store, host, reply.outgoing)
    return reply.result


def in_place(rooms: TaskRooms, args: Sequence[Any], kwargs: Mapping[str, Any]) -> AbstractContextManager[None]:
    """Keep the limit for a body that has no record to park."""
    return Admission(current_entry() or Entry(), rooms, None, args, kwargs).blocking() if rooms else nullcontext()


def end_unseen(store: Store, job_id: str, outcome: Outcome) -> None:
    """Record an end that the host came to without a worker of ours."""
    job_store(store).end(job_id, outcome.state, outcome.failure_json, seen=True)
