"""Enqueues a job through all that the application and its tools add, up to where RQ would write it."""

from __future__ import annotations

import copy
import inspect
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import rq

from later_plugins.core.calls import Call

from .internals import replace_writing

_ENQUEUE_TAKES = {*inspect.signature(rq.Queue.enqueue_call).parameters, "f", "cls", "job_timeout"}


@dataclass
class Caught:
    job: Any = None
    at_front: bool = False
    due: datetime | None = None


class _NoConnection:
    """For the one command that ``enqueue_job`` sends itself, which publishing repeats."""

    def pipeline(self) -> _NoConnection:
        return self

    def sadd(self, *_: Any) -> None:
        pass

    def execute(self) -> None:
        pass


def enqueue(queue: Any, call: Call, options: dict[str, Any]) -> Caught:
    caught = Caught()
    # RQ would store a class method's class as an object, which not every serializer can.
    function = call.target if inspect.isfunction(call.target) else call.task
    catching = _catching(queue, caught)
    if _ENQUEUE_TAKES.isdisjoint(call.kwargs):
        catching.enqueue(function, *call.args, **call.kwargs, **options)
    else:
        catching.enqueue(function, args=call.args, kwargs=dict(call.kwargs), **options)
    return caught


def _catching(original: Any, caught: Caught) -> Any:
    """A copy of a queue whose last steps keep the job instead of writing it."""
    queue, connection = copy.copy(original), original.connection

    def setup_dependencies(job: Any, pipeline: Any = None) -> Any:
        queue.connection = _NoConnection()
        return job

    def keep(job: Any, pipeline: Any = None, at_front: bool = False, **_: Any) -> Any:
        queue.connection, caught.job, caught.at_front = connection, job, at_front
        # What an override changes after enqueueing is kept too, and needs no saving.
        job.save = job.save_meta = lambda *_, **__: None
        return job

    def schedule_job(job: Any, datetime: datetime, *_: Any, **__: Any) -> Any:
        caught.due = datetime
        return keep(job, at_front=bool(job.enqueue_at_front))

    replace_writing(queue, keep)
    vars(queue).update(schedule_job=schedule_job, setup_dependencies=setup_dependencies)
    return queue
