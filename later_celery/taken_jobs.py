"""Hands Celery the jobs that a worker has taken from the store, as the messages that they were."""

from __future__ import annotations

import logging
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

from celery.exceptions import NotRegistered

from later_plugins.core.messages import ENDED, Outcome, Outgoing
from later_plugins.jobs.attempts import Completion
from later_plugins.runtime.announcing import Announcement
from later_plugins.runtime.arrival import Start
from later_plugins.runtime.attempt import completion_of
from later_plugins.runtime.runtime import WorkerRuntime
from later_plugins.runtime.taking import TakenJob

from .endings import tell_celery
from .stored_messages import accepted_by, message_of, readable_message
from .tracking import KEY, Tracking

log = logging.getLogger("later")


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
                tell_celery(self._consumer, Announcement(self._runtime, job.ticket), job)

    @cached_property
    def _accept(self) -> Any:
        return accepted_by(self._consumer.app)

    def _run(self, job: Outgoing, start: Start, gate: Any) -> None:
        tracking = Tracking(start.ticket, start.token, job.queue, start)

        def deliver(settled: Callable[..., None]) -> None:
            setattr(message := message_of(job, self._accept), KEY, tracking)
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
            self._consumer.on_unknown_task(None, readable_message(self._consumer.app, job), error)
        except Exception:
            log.exception("Celery could not be told that job %s has failed", job.ticket.id)
