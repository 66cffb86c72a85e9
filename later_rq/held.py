"""Asks RQ about a job that it holds back itself, for its dependencies or for a retry."""

from __future__ import annotations

from typing import Any, Literal

from later_plugins.core.errors import Failure
from later_plugins.core.messages import Outcome

from .internals import dependency_ids

Standing = Outcome | Literal["missing", "held", "due"]


def standing(queue: Any, job_id: str) -> Standing:
    """``due`` if RQ no longer holds it back, so that it should have reached a worker."""
    status = queue.connection.hget(queue.job_class.key_for(job_id), "status")
    if status is None:
        return "missing"
    if status == b"deferred":
        return _dependencies(queue, job_id)
    return "held" if status in (b"scheduled", b"rate_limited") else "due"


def _dependencies(queue: Any, job_id: str) -> Standing:
    """RQ leaves a job deferred for ever when a dependency has failed or been deleted."""
    job = queue.fetch_job(job_id)
    if job is None or not _never_released(job):
        return "held"
    broken = {"canceled", "stopped"} if job.allow_dependency_failures else {"canceled", "stopped", "failed"}
    parents = queue.job_class.fetch_many(dependency_ids(job), queue.connection, serializer=queue.serializer)
    statuses = {
        parent_id: parent.get_status(refresh=False).value if parent else "gone"
        for parent_id, parent in zip(dependency_ids(job), parents, strict=True)
    }
    # A dependency that finished may be gone too, but RQ moves the job on in the step that finishes its last one.
    if set(statuses.values()) <= {"gone", "finished", "failed"} and _never_released(job):
        broken.add("gone")
    for parent_id, status in statuses.items():
        if status in broken:
            message = f"job {parent_id}, which it needs, is {status}"
            return Outcome("failed", failure=Failure("DependencyFailed", message))
    return "held"


def _never_released(job: Any) -> bool:
    """Reads afresh. A job that a waiting room has parked is deferred too, but has been in its queue."""
    status, enqueued_at = job.connection.hmget(job.key, "status", "enqueued_at")
    return status == b"deferred" and not enqueued_at
