"""Leaves stored jobs in RQ as a stock worker expects them. Each step can be made again."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any

import rq
from redis.exceptions import RedisError
from rq.exceptions import DeserializationError, NoSuchJobError
from rq.job import JobStatus

from later_plugins.core.host_api import HandBackTarget
from later_plugins.core.messages import HandedBackJob
from later_plugins.runtime.arrival import job_id_of

from . import publishing
from .record_ref import FIELD
from .templates import NEEDS_OUR_WORKER, Template

if TYPE_CHECKING:
    from .host import RQHost

_LEFT_TO_RQ = ("finished", "canceled", "stopped", "scheduled", "rate_limited")


class RQHandBackTarget(HandBackTarget):
    def __init__(self, host: RQHost) -> None:
        self._host = host
        self._listed: dict[str, set[str]] = {}

    def send(self, leaving: HandedBackJob) -> Exception | None:
        stored, queue = leaving.job, self._host.queue(leaving.job.queue)
        job_id = job_id_of(stored.ticket)
        if stored.queue not in self._listed:
            self._listed[stored.queue] = set(queue.get_job_ids())
        try:
            template = Template.loads(stored.payload) if stored.payload else Template({})
            missing = not queue.job_class.exists(job_id, connection=queue.connection)
            if stored.payload and not stored.known_to_host and (missing or stored.rerun):
                publishing.save(queue, stored)
                self._listed[stored.queue].discard(job_id)
            if (job := _fetch(queue, job_id)) is None:  # it was deleted from RQ, or its ttl ran out
                return None
            if stored.payload:
                _unseal(job)
        except RedisError:
            raise
        except Exception as error:
            return error
        if self._needs_a_place(job, queue):
            _place(job, queue, leaving, template)
        queue.connection.hdel(job.key, FIELD, "later_taken")
        return None

    def cancel(self, leaving: HandedBackJob) -> None:
        publishing.cancel(self._host.queue(leaving.job.queue), job_id_of(leaving.job.ticket))

    def finish(self, store_id: str) -> None:
        """RQ may still run a job whose record has ended: one that repeats, or that a person requeues."""
        for name in (each.name for each in rq.Queue.all(connection=self._host.connection)):
            queue = self._host.queue(name)
            registries = (queue.failed_job_registry, queue.scheduled_job_registry, queue.canceled_job_registry)
            ids = [job_id.decode() for each in registries for job_id in queue.connection.zrange(each.key, 0, -1)]
            for job_id in (*ids, *queue.get_job_ids()):
                ref = queue.connection.hget(queue.job_class.key_for(job_id), FIELD)
                if ref and json.dumps(store_id).encode() in ref and (job := _fetch(queue, job_id)):
                    try:
                        _unseal(job)
                    except DeserializationError:  # no worker could read it either
                        continue
                    queue.connection.hdel(job.key, FIELD, "later_taken")

    def _needs_a_place(self, job: Any, queue: Any) -> bool:
        status = job.get_status(refresh=False).value
        if status == "queued":
            return job.id not in self._listed[queue.name]
        if status == "deferred":  # a parked job has been in its queue, and one that waits for its dependencies has not
            return job.enqueued_at is not None
        # With our field, a stock worker failed it for its seal or ours died with it. Without, it has run already.
        return status not in _LEFT_TO_RQ and bool(queue.connection.hexists(job.key, FIELD))


def _fetch(queue: Any, job_id: str) -> Any:
    try:
        return queue.job_class.fetch(job_id, connection=queue.connection, serializer=queue.serializer)
    except NoSuchJobError:
        return None


def _unseal(job: Any) -> None:
    """RQ's own job reads the data and writes it again, with the application's serializer."""
    if type(job.instance) is str and job.instance == NEEDS_OUR_WORKER:
        job.instance = None
        job.connection.hset(job.key, "data", job.to_dict()["data"])


def _place(job: Any, queue: Any, leaving: HandedBackJob, template: Template) -> None:
    if job.enqueued_at is None and leaving.due is None:  # RQ has yet to look at its dependencies
        queue.enqueue_job(job, at_front=template.at_front)
    else:
        with queue.connection.pipeline() as pipeline:
            queue.started_job_registry.remove_executions(job, pipeline=pipeline)
            for registry in (queue.deferred_job_registry, queue.failed_job_registry):
                pipeline.zrem(registry.key, job.id)
            pipeline.lrem(queue.intermediate_queue_key, 0, job.id)
            pipeline.sadd(queue.redis_queues_keys, queue.key)
            pipeline.persist(job.key)
            if leaving.due is None:
                job.set_status(JobStatus.QUEUED, pipeline=pipeline)
                queue.push_job_id(job.id, pipeline=pipeline, at_front=template.at_front)
            else:
                job.set_status(JobStatus.SCHEDULED, pipeline=pipeline)
                pipeline.zadd(queue.scheduled_job_registry.key, {job.id: -(-leaving.due // 1_000)})  # never early
            pipeline.execute()
    if leaving.deadline is not None:
        queue.connection.pexpireat(job.key, leaving.deadline)
