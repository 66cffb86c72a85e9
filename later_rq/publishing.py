"""Moves jobs between the store and RQ's queues."""

from __future__ import annotations

import json
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime, timezone
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rq.exceptions import InvalidJobOperation, NoSuchJobError
from rq.utils import utcformat
from rq.version import VERSION

from later_plugins.core.errors import Failure
from later_plugins.core.messages import Outcome, Outgoing
from later_plugins.runtime.arrival import job_id_of

from .templates import Template
from .tickets import Stamp, tracked_key

if TYPE_CHECKING:
    from .host import RQHost

GONE = Outcome("cancelled", failure=Failure("Cancelled", "the job was deleted from RQ, or its ttl ran out"))
CANCELLED = Outcome("cancelled", failure=Failure("Cancelled", "the job was cancelled in RQ"))


@cache
def _lua(name: str) -> str:
    return (Path(__file__).parent / "lua" / f"{name}.lua").read_text("utf-8")


def publish(host: RQHost, jobs: Sequence[Outgoing]) -> Mapping[str, Outcome]:
    queues = {name: host.queue(name) for name in {job.queue for job in jobs}}
    for job in jobs:
        if job.state != "queued":
            cancel(queues[job.queue], job_id_of(job.ticket))
    jobs = [job for job in jobs if job.state == "queued"]
    templates = [Template.loads(job.payload) if job.payload else None for job in jobs]
    script = host.connection.register_script(_lua("publish"))
    keys = {name: _queue_keys(queue) for name, queue in queues.items()}
    with host.connection.pipeline(transaction=False) as pipeline:
        for name, task in {(job.queue, job.task) for job in jobs}:
            pipeline.sadd(tracked_key(queues[name]), task)
        ahead = len(pipeline)
        for job, template in zip(jobs, templates, strict=True):
            job_key = queues[job.queue].job_class.key_for(job_id_of(job.ticket))
            script([job_key, *keys[job.queue]], _arguments(job, template), client=pipeline)
        refusals = pipeline.execute()[ahead:]
    for job, template, refusal in zip(jobs, templates, refusals, strict=True):
        if template and template.native and not (refusal or job.adopted):
            queue = queues[job.queue]
            queue.enqueue_job(_fetch(queue, job_id_of(job.ticket)), at_front=template.at_front)
    return {
        job.ticket.id: GONE if why == b"gone" else CANCELLED for job, why in zip(jobs, refusals, strict=True) if why
    }


def park(job: Any, queue: Any, stamp: Stamp) -> None:
    keys = [job.key, queue.intermediate_queue_key, queue.deferred_job_registry.key]
    score = "+inf" if VERSION.startswith("2.") else int(time.time())  # RQ 2 fails a job once its score has passed
    # Sent whole: a script that is loaded first can be flushed before it runs, and an error here ends the worker.
    job.connection.eval(_lua("park"), len(keys), *keys, job.id, stamp.enqueued_at, score)


def cancel(queue: Any, job_id: str) -> None:
    """Tell RQ of a job that ended in the store."""
    queue.deferred_job_registry.remove(job_id)
    with suppress(NoSuchJobError, InvalidJobOperation):
        _fetch(queue, job_id).cancel()


def _fetch(queue: Any, job_id: str) -> Any:
    return queue.job_class.fetch(job_id, connection=queue.connection, serializer=queue.serializer)


def _queue_keys(queue: Any) -> list[str]:
    registries = (queue.deferred_job_registry.key, queue.failed_job_registry.key)
    return [queue.key, queue.intermediate_queue_key, *registries, queue.redis_queues_keys, f"{queue.key}:later:last"]


def _arguments(job: Outgoing, template: Template | None) -> list[Any]:
    if template is None or job.adopted:
        # It has waited its turn in the queue once already.
        place, make, fields = "head" if job.permitted else "tail", "never", {}
    else:
        place = "none" if template.native else "head" if template.at_front else "tail"
        make, fields = "always" if job.rerun else "if missing", template.fields
    ticket = json.dumps(list(vars(job.ticket).values())).removesuffix("]")
    now = utcformat(datetime.now(timezone.utc))
    return [job_id_of(job.ticket), now, ticket, place, make, *(part for pair in fields.items() for part in pair)]
