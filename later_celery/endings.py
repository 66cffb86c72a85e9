"""Tells Celery of a job that has ended in the store, so that its result, signals, events and chords follow."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import timezone
from itertools import dropwhile
from typing import Any

from celery import signals, states
from celery.app.task import Context

from later_plugins.core.errors import JobAborted
from later_plugins.core.ids import nonce
from later_plugins.core.messages import Outcome, Outgoing
from later_plugins.core.times import to_datetime
from later_plugins.jobs.attempts import Completion
from later_plugins.jobs.record import Stored
from later_plugins.runtime.announcing import Announcement, unseen_failure
from later_plugins.runtime.arrival import job_id_of

from .internals import worker_state as state
from .stored_messages import readable_message
from .tracking import KEY, Tracking

log = logging.getLogger("later")

_LONG_AGO = "2000-01-01T00:00:00+00:00"


def tell_celery(consumer: Any, announcement: Announcement, job: Outgoing) -> None:
    gate = consumer.strategies.get(job.task)
    gate = gate if getattr(gate, "uses_the_pool", False) else None  # a strategy of its own might run the job
    try:
        message = readable_message(consumer.app, job)
        if job.state == "failed":
            _fail(consumer, gate, announcement, job, message)
            return
        if gate:
            discard(
                message, job_id_of(job.ticket), job.state, lambda: gate.strategy(message, None, _ignore, _ignore, ())
            )
        else:
            _revoke_here(consumer, job, message)
    except Exception:
        log.exception("Celery could not be told that job %s is %s", job.ticket.id, job.state)
    announcement.confirm()


def mark_ended(app: Any, task_id: str, error: JobAborted | None) -> None:
    """Set the result of a job whose message is not at hand, unless it has one: as failed, or else as revoked."""
    try:
        if not _can_be_asked(app.backend) or app.backend.get_state(task_id) in states.READY_STATES:
            return
        if error:
            app.backend.mark_as_failure(task_id, error)
        else:
            app.backend.mark_as_revoked(task_id, "revoked")
    except Exception:
        log.exception("Celery could not be told that job %s has ended", task_id)


def timed_out(app: Any, outcome: Outcome, followers: Sequence[Outgoing], token: str) -> Iterator[Completion]:
    """The first may have their results already, if the call had returned. Those are for a loss to mend."""

    def has_result(job: Outgoing) -> bool:
        with suppress(Exception):
            return _can_be_asked(app.backend) and app.backend.get_state(job_id_of(job.ticket)) in states.READY_STATES
        return False

    return (unseen_failure(job.ticket, token, outcome) for job in dropwhile(has_result, followers))


def _can_be_asked(backend: Any) -> bool:
    """Asking an RPC backend would make a queue, and learn nothing."""
    return backend.as_uri() not in ("disabled://", "rpc://")


def discard(message: Any, task_id: str, ending: str, deliver: Callable[[], object]) -> None:
    """Have Celery discard the message in its own way, as revoked or expired."""
    revoked = task_id in state.revoked
    if ending == "expired":
        message.headers["expires"] = _LONG_AGO
    else:
        state.revoked.add(task_id)
    try:
        deliver()
    finally:
        if not revoked:
            state.revoked.discard(task_id)  # the job may be run again under its id


def _fail(consumer: Any, gate: Any, announcement: Announcement, job: Outgoing, message: Any) -> None:
    """The task goes to the pool and raises in place of its body, so its hooks run where they always do."""
    if (record := announcement.record()) is None:
        return
    if success := _success_in_backend(consumer.app, job, record):
        announcement.mend(record, success.result)
        return
    if not gate:
        _fail_here(consumer, job, message, JobAborted(str(record.failure)))
        announcement.confirm()
        return
    tracking = Tracking(job.ticket, nonce(), job.queue, aborted=str(record.failure))
    setattr(message, KEY, tracking)
    message.headers["expires"], message.delivery_info["redelivered"] = None, False

    def deliver(settled: Callable[..., None]) -> None:
        def acknowledge(*_: object) -> None:
            announcement.confirm()
            settled()

        try:
            gate.strategy(message, None, acknowledge, acknowledge, consumer.on_task_message)
        except Exception:
            announcement.confirm()  # or else it would be offered for ever
            raise

    gate.run_started(tracking, deliver)


def _success_in_backend(app: Any, job: Outgoing, record: Stored) -> Any:
    """Not that of an earlier job with the same id."""
    with suppress(Exception):  # the backend may be down
        if record.job.lost_token and _can_be_asked(app.backend):
            result = app.AsyncResult(job_id_of(job.ticket))
            if result.successful() and (done := result.date_done):
                is_ours = done.replace(tzinfo=done.tzinfo or timezone.utc) >= to_datetime(record.job.created)
                return result if is_ours else None
    return None


def _revoke_here(consumer: Any, job: Outgoing, message: Any) -> None:
    request, how = _request_of(message), {"terminated": False, "signum": None, "expired": job.state == "expired"}
    consumer.app.backend.mark_as_revoked(request.id, "expired" if how["expired"] else "revoked", request=request)
    _send_event(consumer, "task-revoked", uuid=request.id, **how)
    if task := consumer.app.tasks.get(job.task):
        signals.task_revoked.send(task, request=request, **how)


def _fail_here(consumer: Any, job: Outgoing, message: Any, error: JobAborted) -> None:
    """As Celery fails a task that it does not know: without errbacks, which would run in this process."""
    request = _request_of(message)
    consumer.app.backend.mark_as_failure(request.id, error, request=request, call_errbacks=False)
    _send_event(consumer, "task-failed", uuid=request.id, exception=repr(error))
    if task := consumer.app.tasks.get(job.task):
        signals.task_failure.send(
            task, task_id=request.id, exception=error, args=(), kwargs={}, traceback=None, einfo=None
        )


def _request_of(message: Any) -> Any:
    canvas = message.payload if isinstance(message.payload, dict) else message.payload[2]
    return Context({**message.properties, **(canvas or {}), **message.headers, "delivery_info": message.delivery_info})


def _send_event(consumer: Any, kind: str, **fields: Any) -> None:
    if consumer.event_dispatcher:
        consumer.event_dispatcher.send(kind, **fields)


def _ignore(*_: object) -> None:
    pass
