"""Runs published jobs in the sender's process, for a queue with ``is_async=False``."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any
from uuid import uuid4

from later_plugins.core.messages import Outcome, Outgoing
from later_plugins.jobs.arguments import revived
from later_plugins.runtime.attempt import Attempt
from later_plugins.runtime.runtime import WorkerRuntime

from .internals import enqueue_unchecked, lend_arguments
from .templates import Template, unseal

if TYPE_CHECKING:
    from .host import RQHost


def run_eagerly(host: RQHost, jobs: Sequence[Outgoing]) -> None:
    runtime = WorkerRuntime(host)
    for outgoing in jobs:
        queue = host.queue(outgoing.queue)
        job = queue.job_class(outgoing.ticket.id, connection=queue.connection, serializer=queue.serializer)
        job.restore(Template.loads(outgoing.payload).fields)
        attempt = Attempt.of_published(runtime, outgoing.ticket, uuid4().hex)
        if attempt.begin():
            try:
                attempt.finish(_run(queue, unseal(job)))
            finally:
                attempt.leave()


def perform_revived(job: Any, perform: Callable[[], Any]) -> Any:
    """Run a job with its arguments revived. What RQ saves again for a retry stays as it was."""
    args = job.args
    lend_arguments(job, revived(args))
    try:
        return perform()
    finally:
        lend_arguments(job, args)


def _run(queue: Any, job: Any) -> Outcome:
    """RQ keeps only the text of an eager job's exception, so it is caught on its way out."""
    perform, outcomes = job.perform, []

    def watched() -> Any:
        try:
            outcomes.append(Outcome("succeeded", perform_revived(job, perform)))
        except Exception as error:
            outcomes.append(Outcome.failed(error))
            raise
        return outcomes[0].value

    job.perform = watched
    enqueue_unchecked(queue, job)
    return outcomes[0]
