"""The gate for one worker: decides whether a job that it has dequeued, or taken from the store, runs now."""

from __future__ import annotations

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import timezone
from functools import partial
from typing import Any

from later_plugins.core.calls import MAX_PRIORITY
from later_plugins.core.errors import ConfigurationError, SerializationError, StoreUnavailable
from later_plugins.core.ids import nonce, send_time
from later_plugins.core.messages import ENDED, Message, Outcome, Outgoing, Route, Ticket
from later_plugins.jobs.attempts import Completion, Verdict
from later_plugins.jobs.publishing import publish
from later_plugins.rooms.task_rooms import NO_ROOMS, TaskRooms, rooms_of
from later_plugins.runtime.announcing import Announcement, unseen_failure
from later_plugins.runtime.arrival import (
    Received,
    Start,
    WrongStore,
    arrive,
    is_ours,
    job_id_of,
    park_unrecorded,
    start_published,
)
from later_plugins.runtime.attempt import completion_of, kept_result
from later_plugins.runtime.runtime import WorkerRuntime
from later_plugins.runtime.taking import TakenJob

from . import held, publishing
from .endings import Abort, successes_of, tell_rq
from .internals import import_attribute
from .outages import retry_on_outage
from .queue_backoff import QueueBackoff
from .record_ref import DOOMED, FIELD, RecordRef, tracked_key
from .templates import unseal

log = logging.getLogger("later")

_PAIRING = "RQ's rate_limit would keep its slot while the job waits: use the waiting room's concurrency= in its place"


@dataclass(frozen=True)
class AdmittedJob:
    """A job that may run. One with no ``start`` has no record, and runs as on a stock worker."""

    ref: RecordRef
    start: Start | None = None


class Gate:
    """It leaves on each job ``later_token``, and ``later_admission`` unless that is left to the work horse."""

    def __init__(self, runtime: WorkerRuntime, worker: Any) -> None:
        self._runtime, self._host, self._worker = runtime, runtime.host, worker
        self.backoff = QueueBackoff()
        self.rooms: dict[str, TaskRooms] = {}
        """By function name, for each function that this process has imported for the gate."""

    def learn(self) -> None:
        """Import the functions of tracked jobs, and so their rooms and any ``configure`` beside them."""
        for queue in self._worker.queues:
            for name in map(bytes.decode, queue.connection.smembers(tracked_key(queue))):
                if name not in self.rooms:
                    try:
                        self.rooms[name] = rooms_of(self._host, import_attribute(name), name)
                    except Exception as error:  # its jobs fail for the same reason, where RQ shows it
                        log.debug("%s cannot be imported: %r", name, error)
                        self.rooms[name] = NO_ROOMS

    def admit(self, job: Any, queue: Any) -> bool:
        """In the parent, which leaves others' code to the work horse, as stock RQ does."""
        job.later_token, name = nonce(), name_of(job)
        if name in self.rooms or (
            name and retry_on_outage(lambda: queue.connection.sismember(tracked_key(queue), name))
        ):
            return self.meet(job, queue)
        return True

    def meet(self, job: Any, queue: Any) -> bool:
        """False if the job has been parked, dropped or put back."""
        ref, (name, rooms, refusal) = RecordRef.read(job), self.look_up(job)
        if ref.doomed:
            retry_on_outage(lambda: job.connection.hdel(job.key, DOOMED))  # so that it can be requeued
            ticket = ref.ticket or Ticket(self._runtime.store.id, job.id, 0)
            job.later_abort = Abort(ticket, ref.doomed, retry_on_outage(lambda: successes_of(job)))
            return True
        if not (ref.ticket or rooms or refusal):
            job.later_admission = AdmittedJob(ref)
            return True
        self._track(name, rooms, queue)
        if ref.ticket and (status := job.get_status(refresh=False)) != "queued":
            log.warning("job %s is in the queue again while it is %s, and is not run twice", job.id, status.value)
            retry_on_outage(lambda: queue.intermediate_queue.remove(job.id))
            return False
        store = self._runtime.link
        asked = not store.down
        try:
            start = store.ask(lambda: self._start(job, queue, ref, name, rooms))
        except StoreUnavailable:
            if asked:  # the store may have started it all the same
                store.tell_later(Completion.unbegun(ref.ticket.id if ref.ticket else job.id, job.later_token))
            self.backoff.note_put_back(
                queue.name, retry_on_outage(lambda: publishing.put_back(job, queue, ref, in_doubt=asked))
            )
            return False
        except WrongStore:
            retry_on_outage(lambda: queue.intermediate_queue.remove(job.id))
            return False
        if start.verdict.action not in ("run", "unknown"):
            self.put_down(job, queue, ref, start.verdict)
            return False
        if start.ticket != ref.ticket:
            retry_on_outage(lambda: job.connection.hset(job.key, FIELD, ref.text(start.ticket)))
        job.later_admission = AdmittedJob(replace(ref, ticket=start.ticket), start)
        return True

    def receive(self, taken: Sequence[TakenJob], queues: Mapping[str, Any]) -> tuple[Any, Any] | None:
        """The job to run among those taken from the store, with its queue. RQ is asked about, or told of, the rest."""
        found = None
        for job, start in taken:
            queue = queues[job.queue]
            if start:
                ready = self._claim(job, queue, start)
                found = (ready, queue) if ready else None
            elif job.state in ENDED:
                token = nonce()
                if ready := retry_on_outage(
                    partial(tell_rq, queue, Announcement(self._runtime, job.ticket), job, token)
                ):
                    ready.later_token, found = token, (ready, queue)
            else:
                self._ask_about(job, queue)
        return found

    def park(self, job: Any, queue: Any, wanted: Mapping[str, Any]) -> tuple[RecordRef, Verdict]:
        """For a job that has run with no record, and now waits for a turn."""
        ref, name = job.later_admission.ref, name_of(job)
        self._track(name, NO_ROOMS, queue)
        received = Received(job.id, ref.attempt, None, NO_ROOMS, (), {}, partial(self._parked_form, job, queue, name))
        return ref, park_unrecorded(self._runtime.store, received, wanted).verdict

    def put_down(self, job: Any, queue: Any, ref: RecordRef, verdict: Verdict) -> None:
        """Show in RQ why a job that was dequeued is not running here."""
        retry_on_outage(lambda: self._put_down(job, queue, ref, verdict.state))

    def look_up(self, job: Any) -> tuple[str, TaskRooms, str | None]:
        """The name and rooms of a job's function, and why the job must fail if it must."""
        name = name_of(job)
        try:
            rooms = rooms_of(self._host, job.func, name)
        except ConfigurationError as error:
            return name, NO_ROOMS, str(error)
        except Exception:  # RQ meets the same error when it runs the job, and fails it
            return name, NO_ROOMS, None
        return (name, NO_ROOMS, _PAIRING) if rooms and getattr(job, "rate_limit_key", None) else (name, rooms, None)

    def _track(self, name: str, rooms: TaskRooms, queue: Any) -> None:
        if name not in self.rooms:
            retry_on_outage(lambda: queue.connection.sadd(tracked_key(queue), name))
        self.rooms[name] = rooms

    def _start(self, job: Any, queue: Any, ref: RecordRef, name: str, rooms: TaskRooms) -> Start:
        store, ticket = self._runtime.store, ref.ticket
        if ticket and not is_ours(store, ticket, ref.published):
            ticket = None
        if ticket and ticket.attempt == ref.attempt and not rooms:
            return start_published(store, ticket, job.later_token)
        args, kwargs = (job.args, job.kwargs) if rooms else ((), {})
        message = partial(self._parked_form, job, queue, name)
        received = Received(
            job.id, ref.attempt, ticket, rooms, args, kwargs, message, ref.redelivered, token=job.later_token
        )
        return arrive(store, received, slot_is_free=True)

    def _claim(self, taken: Outgoing, queue: Any, start: Start) -> Any:
        """RQ's own job for one that the store has started, unless RQ has ended it."""
        try:
            job, ending = retry_on_outage(partial(publishing.claim, queue, taken, start.token))
        except SerializationError as error:
            self._runtime.report(unseen_failure(taken.ticket, start.token, Outcome.failed(error), unstarted=True))
            return None
        if job is None:
            self._end(taken, start.token, ending, keeps_result=start.verdict.keeps_result)
            return None
        self._track(*self.look_up(job)[:2], queue)
        job.later_token, job.later_admission = start.token, AdmittedJob(RecordRef.read(job), start)
        return job

    def _ask_about(self, taken: Outgoing, queue: Any) -> None:
        standing = retry_on_outage(partial(held.standing, queue, job_id_of(taken.ticket)))
        if isinstance(standing, Outcome):
            self._runtime.report_unstarted(taken.ticket.id, standing, seen=False)
        elif standing == "missing" and taken.payload and not taken.known_to_host:  # its sender died
            publish(self._runtime.store, self._host, [taken])
        elif standing != "held":
            job, ending = retry_on_outage(partial(publishing.claim, queue, taken, ""))
            if job is None:
                self._end(taken, "", ending, keeps_result=True)
            else:
                retry_on_outage(partial(queue.push_job_id, job.id, at_front=True))

    def _end(self, taken: Outgoing, token: str, ending: Outcome, *, keeps_result: bool) -> None:
        value = None
        if ending.state == "succeeded" and keeps_result:
            ending, value = kept_result(ending.value)
        self._runtime.report(completion_of(taken.ticket, token, ending, value, unstarted=True))

    def _put_down(self, job: Any, queue: Any, ref: RecordRef, state: str) -> None:
        if state in ("waiting", "scheduled", "queued"):
            publishing.park(job, queue, ref)
            return
        queue.intermediate_queue.remove(job.id)
        if state == "cancelled":
            publishing.cancel(queue, job.id)
        elif state in ("succeeded", "failed") and job.connection.exists(job.key):
            job.set_status("finished" if state == "succeeded" else "failed")

    def _parked_form(self, job: Any, queue: Any, name: str) -> Message:
        """The job itself stays in RQ's hash, so there is no payload."""
        ttl = retry_on_outage(lambda: job.connection.pttl(job.key)) if job.ttl else 0
        priority = job.meta.get("priority") if isinstance(job.meta, dict) else None
        return Message(
            name,
            Route(self._host.broker, queue.name),
            "",
            priority=max(min(priority, MAX_PRIORITY), -MAX_PRIORITY) if isinstance(priority, int) else 0,
            lifetime=ttl if ttl > 0 else None,
            redelivers=bool(job.retries_left),
            sent=send_time(job.created_at.replace(tzinfo=timezone.utc)),
        )


def name_of(job: Any) -> str:
    """The dotted name of the job's function; empty if the job cannot be read."""
    try:
        if unseal(job).instance is None:
            return str(job.func_name)
        owner = job.instance if isinstance(job.instance, type) else type(job.instance)
        return f"{owner.__module__}.{owner.__qualname__}.{job.func_name}"
    except Exception:
        return ""
