"""Tells RQ of a job that has ended in the store, so that its registries, callbacks and dependents follow."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from rq.exceptions import NoSuchJobError
from rq.results import Result

from later_plugins.core.errors import SerializationError
from later_plugins.core.messages import Outgoing, Ticket
from later_plugins.runtime.announcing import Announcement
from later_plugins.runtime.arrival import job_id_of

from . import publishing
from .internals import has_failure_hooks, record_failure
from .record_ref import DOOMED
from .templates import Template

if TYPE_CHECKING:
    from .host import RQHost


@dataclass(frozen=True)
class Abort:
    """Left on a job, as ``later_abort``, whose work horse is to raise in place of its body."""

    ticket: Ticket
    reason: str
    successes: list[str]
    """The ids of the successful results that it had before, as a job that repeats has."""

    @property
    def is_expiry(self) -> bool:
        return self.reason.startswith("Expired:")


def tell_rq(queue: Any, announcement: Announcement, taken: Outgoing, token: str) -> Any:
    """Gives RQ's job if it has yet to fail, which is for a work horse to do, since that calls the user's code."""
    job_id = job_id_of(taken.ticket)
    if taken.state == "cancelled":
        publishing.cancel(queue, job_id)
    elif queue.connection.zscore(queue.failed_job_registry.key, job_id) is None:
        if (record := announcement.record()) is None:
            return None
        earlier = successes_of(queue.job_class(job_id, connection=queue.connection, serializer=queue.serializer))
        job, ending = publishing.claim(queue, _readable(taken), token)
        if job and taken.state == "expired" and not has_failure_hooks(job):
            _fail_here(queue, job, str(record.failure))  # they come in floods, and a work horse is a fork
        elif job:
            queue.started_job_registry.remove_executions(job)  # or RQ's clean-up would fail it again
            job.later_abort, job.retries_left = Abort(taken.ticket, str(record.failure), earlier), 0
            return job
        elif ending.state == "succeeded":
            announcement.mend(record, ending.value)
            return None
    announcement.confirm()
    return None


def _fail_here(queue: Any, job: Any, reason: str) -> None:
    with queue.connection.pipeline() as pipeline:
        job.set_status("failed", pipeline=pipeline)
        record_failure(job, f"JobAborted: {reason}", pipeline)
        pipeline.execute()
    queue.enqueue_dependents(job)


def doom(host: RQHost, job_id: str, reason: str) -> None:
    """Queue a parked job that has lost its record, for a work horse to fail it and call its callback."""
    with suppress(NoSuchJobError):
        queue = host.queue()
        job = queue.job_class.fetch(job_id, connection=queue.connection, serializer=queue.serializer)
        queue = host.queue(job.origin)
        if job.get_status(refresh=False) == "deferred":
            with queue.connection.pipeline() as pipeline:
                queue.deferred_job_registry.remove(job, pipeline=pipeline)
                pipeline.hset(job.key, mapping={"status": "queued", DOOMED: reason})
                queue.push_job_id(job.id, pipeline=pipeline, at_front=True)
                pipeline.execute()


def successes_of(job: Any) -> list[str]:
    return [result.id for result in job.results() if result.type == Result.Type.SUCCESSFUL]


def keep_success(job: Any) -> None:
    """Take back the failure of a job whose worker was alive after all."""
    if not job.connection.zrem(job.failed_job_registry.key, job.id) or not successes_of(job):
        return
    for result in job.results():  # the newest first
        if result.type == Result.Type.SUCCESSFUL:
            break
        job.connection.xdel(result.get_key(job.id), result.id)
    if job.get_status() == "failed":
        job.set_status("finished")


def _readable(taken: Outgoing) -> Outgoing:
    with suppress(SerializationError):
        Template.loads(taken.payload)
        return taken
    return replace(taken, payload="")
