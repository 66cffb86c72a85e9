"""Runs published jobs in the sender's process, for ``task_always_eager``."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING
from uuid import uuid4

from celery import states
from celery.exceptions import NotRegistered
from kombu import serialization

from later_plugins.core.messages import Outcome, Outgoing
from later_plugins.runtime.attempt import Attempt, end_unseen

from .envelope import Envelope
from .installing import install
from .tracked_task import eager_attempts

if TYPE_CHECKING:
    from .host import CeleryHost


def run_eagerly(host: CeleryHost, jobs: Sequence[Outgoing]) -> None:
    runtime = host.runtime
    for job in jobs:
        if job.task not in host.app.tasks:
            end_unseen(runtime.store, job.ticket.id, Outcome.failed(NotRegistered(job.task)))
            continue
        task, envelope = host.app.tasks[job.task], Envelope.loads(job.payload)
        install(task, runtime)
        kind = envelope.content_type
        args, kwargs, embedded = serialization.loads(envelope.body, kind, envelope.content_encoding, accept=[kind])
        attempt = Attempt.of_published(runtime, job.ticket, uuid4().hex)
        if attempt.begin():
            try:
                eager_attempts[job.ticket.id] = attempt
                links = {"link": embedded["callbacks"], "link_error": embedded["errbacks"]}
                result = task.apply(args, kwargs, task_id=job.ticket.id, throw=False, headers=envelope.headers, **links)
                if result.state == states.SUCCESS:
                    attempt.finish(Outcome("succeeded", result.result))
                elif result.state == states.IGNORED:
                    attempt.finish(Outcome("cancelled"))
                else:
                    attempt.finish(Outcome.failed(result.result, result.traceback))
            finally:
                del eager_attempts[job.ticket.id]
                attempt.leave()
