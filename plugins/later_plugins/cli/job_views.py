"""What the commands about jobs share: finding one, and a job as JSON."""

from __future__ import annotations

from typing import Any

from ..core.errors import JobNotFound
from ..core.text import check_name
from ..jobs.queries import Stored, job_by_id_or_key, transitions
from ..storage.current import current_store
from .output import moment


def read_job(job_id: str) -> Stored:
    """The job with this id, or else the newest that was deferred with this key."""
    store, name = current_store(), check_name(job_id, "the job id").strip()
    if found := job_by_id_or_key(store, name):
        return found
    raise JobNotFound(f"there is no job {name!r} in the store {store.location}: not a whole id, or expired")


def timeline(found: Stored) -> list[dict[str, Any]]:
    """Oldest first. Attempts are counted from one, as people count them."""
    return [vars(one) | {"time": moment(one.time), "attempt": one.attempt + 1} for one in transitions(found)]


def document(found: Stored) -> dict[str, Any]:
    job = found.job
    return {
        "id": job.id,
        "task": job.task,
        "state": job.state,
        "queue": job.queue,
        "broker": job.broker,
        "attempt": job.attempt + 1,
        "priority": job.priority,
        "tags": list(job.tags or ()),
        "key": job.key,
        "created": moment(job.created),
        "changed": timeline(found)[-1]["time"],
        "due": moment(job.due),
        "deadline": moment(job.deadline),
        "failure": found.failure,
    }
