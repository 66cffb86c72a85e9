"""Finds the endings that none of RQ's hooks sees."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from later_plugins.core.errors import Failure
from later_plugins.core.hosts import Finding
from later_plugins.core.messages import Outcome, Outgoing
from later_plugins.runtime.arrival import job_id_of

from .publishing import CANCELLED, GONE

_UNGATED = "the job ended under a worker that cannot record it: start every worker with `-w later_rq.Worker`"


def findings(queue: Any, jobs: Sequence[Outgoing]) -> Mapping[str, Finding]:
    with queue.connection.pipeline(transaction=False) as pipeline:
        for job in jobs:
            pipeline.hget(queue.job_class.key_for(job_id_of(job.ticket)), "status")
        *statuses, depth = pipeline.llen(queue.key).execute()
    found = (
        (job, _finding(queue, job, status and status.decode(), depth))
        for job, status in zip(jobs, statuses, strict=True)
    )
    return {job.ticket.id: finding for job, finding in found if finding}


def _finding(queue: Any, job: Outgoing, status: str | None, depth: int) -> Finding | None:
    if status is None:
        return GONE
    if status in ("canceled", "stopped"):
        return CANCELLED
    if status == "failed" and _abandoned(queue, job_id_of(job.ticket)):
        return "lost"
    if status in ("finished", "failed"):
        return Outcome("failed", failure=Failure("ConfigurationError", _UNGATED))
    if status == "deferred":
        return _dependencies(queue, job_id_of(job.ticket))
    return "lost" if status == "started" or (status == "queued" and depth == 0) else None


def _abandoned(queue: Any, job_id: str) -> bool:
    """Whether RQ failed it only because its worker vanished, which was before the store heard of a start."""
    job = queue.fetch_job(job_id)
    result = job.latest_result() if job else None
    return result is not None and "due to AbandonedJobError" in (result.exc_string or "")


def _dependencies(queue: Any, job_id: str) -> Finding | None:
    """RQ leaves a job deferred for ever when a dependency has failed or been deleted."""
    job = queue.fetch_job(job_id)
    if job is None:
        return None
    broken = {"canceled", "stopped"} if job.allow_dependency_failures else {"canceled", "stopped", "failed"}
    parents = queue.job_class.fetch_many(job._dependency_ids, queue.connection, serializer=queue.serializer)
    statuses = {
        parent_id: parent.get_status(refresh=False).value if parent else "gone"
        for parent_id, parent in zip(job._dependency_ids, parents, strict=True)
    }
    # A dependency that finished may be gone too, but RQ moves the job on in the step that finishes its last one.
    if set(statuses.values()) <= {"gone", "finished", "failed"} and _never_released(job):
        broken.add("gone")
    for parent_id, status in statuses.items():
        if status in broken:
            message = f"job {parent_id}, which it needs, is {status}"
            return Outcome("failed", failure=Failure("DependencyFailed", message))
    return None if parents else "lost"


def _never_released(job: Any) -> bool:
    """Reads afresh. A job that a waiting room has parked is deferred too, but has been in its queue."""
    status, enqueued_at = job.connection.hmget(job.key, "status", "enqueued_at")
    return status == b"deferred" and not enqueued_at
