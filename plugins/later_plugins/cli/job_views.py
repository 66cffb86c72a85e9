"""What the commands about jobs share: their filters, and a job as JSON."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from ..core.errors import JobNotFound
from ..core.text import check_name
from ..jobs.queries import Filter, Stored, job_by_id_or_key, transitions
from ..storage.current import current_store
from .output import moment


def filter_options(body: Callable[..., Any]) -> Callable[..., Any]:
    """Add ``--queue``, ``--tag`` and ``--task``, which reach the command as ``where``."""

    @click.option("--queue", "-q", metavar="NAME", help="Only jobs of this queue.")
    @click.option("--tag", metavar="TAG", help="Only jobs with this tag.")
    @click.option("--task", metavar="NAME", help="Only jobs of this task, with or without its module.")
    @wraps(body)
    def command(**own: Any) -> Any:
        given = {name: own.pop(name) for name in ("queue", "tag", "task")}
        names = {name: check_name(text, f"--{name}").strip() for name, text in given.items() if text is not None}
        return body(where=Filter((), **names), **own)

    return command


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
