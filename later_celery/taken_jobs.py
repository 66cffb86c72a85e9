"""Hands Celery the jobs that a worker has taken from the store, as the messages that they were."""

from __future__ import annotations

import logging
from collections.abc import Callable, Sequence
from typing import Any

import kombu
from celery.exceptions import NotRegistered
from kombu import serialization

from later_plugins.core.messages import ENDED, Outcome, Outgoing
from later_plugins.jobs.attempts import Completion
from later_plugins.runtime.arrival import Start, job_id_of
from later_plugins.runtime.attempt import completion_of
from later_plugins.runtime.runtime import WorkerRuntime
from later_plugins.runtime.taking import TakenJob

from .envelope import Envelope
from .internals import worker_state as state
from .tracking import KEY, Tracking

log = logging.getLogger("later")

_LONG_AGO = "2000-01-01T00:00:00+00:00"


class TakenJobs:
    def __init__(self, consumer: Any, runtime: WorkerRuntime) -> None:
        self._consumer, self._runtime = consumer, runtime
        self.unknown_tasks: set[str] = set()

    def run(self, taken: Sequence[TakenJob]) -> None:
        for job, start in taken:
            gate = self._consumer.strategies.get(job.task)
            strategy = getattr(gate, "strategy", None)
            if start and strategy:
                self._run(job, start, gate)
            elif start:
                self._refuse(job, start)
            elif job.state in ENDED:
                self._announce(job, strategy)

    def _run(self, job: Outgoing, start: Start, gate: Any) -> None:
        tracking = Tracking(start.ticket, start.token, job.queue, start)

        def deliver(settled: Callable[..., None]) -> None:
            setattr(message := self._message(job), KEY, tracking)
            tracking.eta = message.eta
            gate.strategy(message, None, settled, settled, self._consumer.on_task_message)

        gate.run_started(tracking, deliver)

    def _refuse(self, job: Outgoing, start: Start) -> None:
        """A limited job waits for a worker that knows its task. Any other fails, as its message would have."""
        if start.verdict.needs:
            log.warning("this worker does not know the task %s, whose jobs wait for one that does", job.task)
            self.unknown_tasks.add(job.task)
            why = "set aside for a worker that knows its task"
            self._runtime.report(Completion(job.ticket.id, start.token, "unknown_task", detail=why, unstarted=True))
            return
        error = NotRegistered(job.task)
        self._runtime.report(completion_of(job.ticket, start.token, Outcome.failed(error), unstarted=True))
        try:
            self._consumer.on_unknown_task(None, self._message(job), error)
        except Exception:
            log.exception("Celery could not be told that job %s has failed", job.ticket.id)

    def _announce(self, job: Outgoing, strategy: Callable[..., object] | None) -> None:
        try:
            if strategy:
                message = self._message(job)
                announce(message, job_id_of(job.ticket), job.state, lambda: strategy(message, None, ignore, ignore, ()))
        except Exception:
            log.exception("Celery could not be told that job %s is %s", job.ticket.id, job.state)
        self._runtime.report_unstarted(job.ticket.id, Outcome("cancelled"))

    def _message(self, job: Outgoing) -> Any:
        envelope = Envelope.loads(job.payload).named(job)
        body: Any = envelope.body
        delivery = {"exchange": "", "routing_key": job.queue, "redelivered": False, **(envelope.delivery or {})}
        delivery["redelivered"] = bool(delivery["redelivered"] or job.redelivered)
        message = _Message(
            body,
            content_type=envelope.content_type,
            content_encoding=envelope.content_encoding,
            headers=dict(envelope.headers),
            properties=dict(envelope.properties),
            delivery_info=delivery,
            accept=serialization.prepare_accept_content(self._consumer.app.conf.accept_content),
        )
        message.eta = envelope.eta
        return message


class _Message(kombu.Message):
    """No broker holds it."""

    eta: str | None = None

    def reject(self, requeue: bool = False) -> None:
        pass


def ignore(*_: object) -> None:
    pass


def announce(message: Any, task_id: str, ending: str, deliver: Callable[[], object]) -> None:
    """Have Celery discard the message in its own way, so that its result, its signal and any chord follow."""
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
