"""Moves jobs between the store and RQ's queues."""

from __future__ import annotations

import json
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime, timezone
from pathlib import Path
from typing import TYPE_CHECKING, Any

from redis.exceptions import ResponseError
from rq.exceptions import InvalidJobOperation, NoSuchJobError

from later_plugins.core.errors import Failure
from later_plugins.core.messages import Outcome, Outgoing
from later_plugins.runtime.arrival import job_id_of
from later_plugins.storage.scripts import Script, Scripts

from .internals import IS_RQ_2, record_failure, utcformat
from .record_ref import RecordRef, reading_refs, tracked_key
from .templates import Template

if TYPE_CHECKING:
    from .host import RQHost

_LUA = Scripts(Path(__file__).parent / "lua")
_GONE = Outcome("cancelled", failure=Failure("Cancelled", "the job was deleted from RQ, or its ttl ran out"))
_CANCELLED = Outcome("cancelled", failure=Failure("Cancelled", "the job was cancelled in RQ"))


def publish(host: RQHost, jobs: Sequence[Outgoing]) -> None:
    queues = {name: host.queue(name) for name in {job.queue for job in jobs}}
    templates = [Template.loads(job.payload) if job.payload else Template({}) for job in jobs]
    script = host.connection.register_script(_LUA.publish.source)
    keys = {name: _queue_keys(queue) for name, queue in queues.items()}
    with _locating_errors(_LUA.publish), host.connection.pipeline(transaction=False) as pipeline:
        for name, task in {(job.queue, job.task) for job in jobs}:
            pipeline.sadd(tracked_key(queues[name]), task)
        for job, template in zip(jobs, templates, strict=True):
            job_key = queues[job.queue].job_class.key_for(job_id_of(job.ticket))
            place = "none" if template.native else "head" if template.at_front else "tail"
            script([job_key, *keys[job.queue]], _arguments(job, template, place), client=pipeline)
        refusals = pipeline.execute()[-len(jobs) :]
    for job, template, refusal in zip(jobs, templates, refusals, strict=True):
        if template.native and not refusal:
            queue = queues[job.queue]
            queue.enqueue_job(_fetch(queue, job_id_of(job.ticket)), at_front=template.at_front)


def save(queue: Any, job: Outgoing) -> None:
    """Write a job's hash from its template, and put it in no list."""
    keys = [queue.job_class.key_for(job_id_of(job.ticket)), *_queue_keys(queue)]
    with _locating_errors(_LUA.publish):
        queue.connection.register_script(_LUA.publish.source)(
            keys, _arguments(job, Template.loads(job.payload), "none")
        )


def claim(queue: Any, taken: Outgoing, token: str) -> tuple[Any, Outcome]:
    """RQ's job for one that a worker has taken from the store, out of every list. Or else how it has ended in RQ."""
    job_id, template = job_id_of(taken.ticket), Template.loads(taken.payload) if taken.payload else Template({})
    keys = [queue.job_class.key_for(job_id), *_queue_keys(queue)]
    with _locating_errors(_LUA.publish):
        refusal = queue.connection.register_script(_LUA.publish.source)(
            keys, _arguments(taken, template, "worker", token)
        )
    if refusal == b"canceled":
        return None, _CANCELLED
    try:
        job = reading_refs(queue.job_class).fetch(job_id, connection=queue.connection, serializer=queue.serializer)
    except NoSuchJobError:
        return None, _GONE
    return (None, Outcome("succeeded", job.return_value())) if refusal == b"finished" else (job, _GONE)


def park(job: Any, queue: Any, ref: RecordRef) -> None:
    keys = [job.key, queue.intermediate_queue_key, queue.deferred_job_registry.key]
    score = "+inf" if IS_RQ_2 else int(time.time())  # RQ 2 fails a job once its score has passed
    # Sent whole: a script that is loaded first can be flushed before it runs, and an error here ends the worker.
    with _locating_errors(_LUA.park):
        job.connection.eval(_LUA.park.source, len(keys), *keys, job.id, ref.taken, score)


def put_back(job: Any, queue: Any, ref: RecordRef, *, in_doubt: bool) -> int:
    """Returns how many jobs the queue then has."""
    keys = [job.key, queue.key, queue.intermediate_queue_key]
    with _locating_errors(_LUA.put_back):
        return int(
            job.connection.eval(_LUA.put_back.source, len(keys), *keys, job.id, ref.enqueued_at if in_doubt else "")
        )


def cancel(queue: Any, job_id: str) -> None:
    """Tell RQ of a job that ended in the store."""
    queue.deferred_job_registry.remove(job_id)
    with suppress(NoSuchJobError, InvalidJobOperation):
        _fetch(queue, job_id).cancel()


def mark_failed(host: RQHost, job_id: str, reason: str) -> None:
    """A job that is queued or started is left to RQ, which will come to it."""
    try:
        job = _fetch(host.queue(), job_id)
    except NoSuchJobError:
        return
    if job.get_status(refresh=False) == "deferred":
        queue = host.queue(job.origin)
        with job.connection.pipeline() as pipeline:
            queue.deferred_job_registry.remove(job, pipeline=pipeline)
            job.set_status("failed", pipeline=pipeline)
            record_failure(job, f"JobAborted: {reason}", pipeline)
            pipeline.execute()
        queue.enqueue_dependents(job)


@contextmanager
def _locating_errors(script: Script) -> Iterator[None]:
    try:
        yield
    except ResponseError as error:
        script.locate_error(error)
        raise


def _fetch(queue: Any, job_id: str) -> Any:
    return queue.job_class.fetch(job_id, connection=queue.connection, serializer=queue.serializer)


def _queue_keys(queue: Any) -> list[str]:
    registries = (queue.deferred_job_registry, queue.failed_job_registry, queue.scheduled_job_registry)
    return [queue.key, queue.intermediate_queue_key, *(each.key for each in registries), queue.redis_queues_keys]


def _arguments(job: Outgoing, template: Template, place: str, token: str = "") -> list[Any]:
    fields = {} if job.known_to_host else template.fields
    make = "never" if not fields else "always" if job.rerun else "if missing"
    ref, now = json.dumps(vars(job.ticket) | {"published": job.published}), utcformat(datetime.now(timezone.utc))
    return [job_id_of(job.ticket), now, ref, make, place, token, *(part for pair in fields.items() for part in pair)]
