"""What is worth knowing of one job, beside its record."""

from __future__ import annotations

from collections.abc import Iterable
from urllib.parse import unquote

from ..core import hosts
from ..core.broker_words import host_name
from ..core.ids import is_token_of
from ..core.messages import unmarked
from ..jobs.queries import Job, Worker, payload_of
from ..storage.base import Store
from .payloads import Arguments, arguments_in, rq_arguments
from .previews import is_previewed, preview

_MOST_BYTES = 256 * 1024


def worker_of(job: Job, workers: Iterable[Worker]) -> str | None:
    """The name of the one among these that runs the job."""
    return next((worker.name for worker in workers if job.token and is_token_of(job.token, worker.id)), None)


def owner_of(job: Job) -> dict[str, str] | None:
    """The ``kind`` and ``id`` of what it is part of, and its ``key`` if it is a member that has one."""
    if not job.owner:
        return None
    kind, name = job.owner["kind"], str(job.owner.get("id", ""))
    if kind in ("member", "callback"):
        key = job.owner.get("key") if kind == "member" else None
        return {"kind": "batch", "id": unquote(name), **({"key": key} if key else {})}
    return {"kind": "workflow run" if kind == "step" else kind, "id": name}


def arguments_of(store: Store, job: Job) -> str | None:
    """A short preview. ``None`` if previews are off, or the arguments are gone or cannot be read."""
    return arguments_of_each(store, [job]).get(job.id)


def arguments_of_each(store: Store, jobs: Iterable[Job]) -> dict[str, str | None]:
    """By id. Where the messages are large, only the first jobs have theirs."""
    previews, read = {}, 0
    for job in filter(is_previewed, jobs):
        payload = payload_of(store, job.id)
        found = arguments_in(host_name(job.route), payload) if payload else _kept_by_host(store, job)
        previews[job.id] = preview(job, *found) if found else None
        if (read := read + len(payload or repr(found))) > _MOST_BYTES:
            break
    return previews


def _kept_by_host(store: Store, job: Job) -> Arguments | None:
    if host_name(job.route) != "rq":
        return None
    # A job that came by enqueue() stays in RQ's own hash.
    if job.broker == "rq:own":
        connection = getattr(store, "given", None)
    else:
        host = hosts.default_host()
        connection = getattr(host, "connection", None) if host and host.broker == job.broker else None
    return rq_arguments(connection, unmarked(job.id)) if connection else None
