"""Turns a call into the hash that RQ would have saved, without saving it."""

from __future__ import annotations

import base64
import inspect
import json
import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import rq
from rq.job import JobStatus

from later_plugins.core.calls import Call, NotSent, overrides, refuse_mistyped
from later_plugins.core.errors import ConfigurationError, SerializationError
from later_plugins.core.messages import Message, Route
from later_plugins.core.records import load
from later_plugins.core.times import instant
from later_plugins.core.tracing import carried, untraced

from .internals import dependency_ids, forget_instance
from .sending import Caught, enqueue

if TYPE_CHECKING:
    from .host import RQHost

NEEDS_OUR_WORKER = "start the worker with -w later_rq.Worker"
"""A template's ``instance``. A stock worker looks for the function on it, and so cannot run the job unrecorded."""

_HOOKS = ("enqueue", "enqueue_call", "create_job", "enqueue_job")
_OURS = {"self", "f", "func", "args", "kwargs", "job_id", "status", "timeout"}
_KNOWN = [*sorted(inspect.signature(rq.Queue.create_job).parameters.keys() - _OURS), "job_timeout", "at_front"]


@dataclass(frozen=True)
class Template:
    fields: dict[str, bytes]
    at_front: bool = False
    native: bool = False
    """It has dependencies or one of RQ's own rate limits, so RQ must enqueue it."""

    def dumps(self) -> str:
        fields = {name: base64.b64encode(value).decode() for name, value in self.fields.items()}
        return json.dumps(vars(self) | {"fields": fields})

    @classmethod
    def loads(cls, payload: str) -> Template:
        try:
            found = json.loads(payload)
            fields = {name: base64.b64decode(text) for name, text in found["fields"].items()}
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise SerializationError(f"the job's stored call cannot be read: {error!r}") from error
        return load(cls, found | {"fields": fields})


def unseal(job: Any) -> Any:
    """Let this process find the job's function. What RQ saves again, as for a retry, stays as it was."""
    if type(job.instance) is str and job.instance == NEEDS_OUR_WORKER:
        forget_instance(job)
    return job


def serialize(host: RQHost, call: Call, job_id: str) -> Message:
    queue = host.sending_queue(call.queue)
    options = _options(call, queue) | {"job_id": job_id}
    group_id = options.pop("group_id", None)  # only create_job takes it
    if call.purpose == "check":
        known = {name: value for name, value in options.items() if name in (*_KNOWN, "job_id")}
        hooked = any(overrides(queue, rq.Queue, name) for name in _HOOKS)
        checked = replace(call, args=(), kwargs={}) if hooked else call  # only they know what the arguments become
        caught = _unhooked(host.queue(queue.name), checked, known)
    else:
        caught = enqueue(queue, call, options)
    if (job := caught.job) is None:
        raise NotSent.by("the queue's enqueue methods", call)
    job.group_id = group_id or job.group_id
    job.meta = untraced(job.meta) if call.purpose == "repeat" else carried(job.meta)
    task, native = job.func_name, bool(dependency_ids(job) or getattr(job, "rate_limit_key", None))
    if job.instance is None:
        job.instance = NEEDS_OUR_WORKER
    try:
        mapping = job.to_dict() | {"status": JobStatus.QUEUED.value}
    except Exception as error:
        raise SerializationError(f"the arguments of {call.task} cannot be serialized: {error}") from error
    encode = host.connection.get_encoder().encode
    template = Template({name: encode(value) for name, value in mapping.items()}, caught.at_front, native)
    return Message(
        task,
        Route(host.broker, job.origin),
        template.dumps(),
        priority=call.priority or 0,
        due=instant(caught.due.astimezone(), "enqueue_at") if caught.due else None,
        lifetime=job.ttl and job.ttl * 1_000,
        redelivers=bool(job.retries_left),
        held_by_host=native,
        rewritten=not call.is_sent_as(task, job.args, job.kwargs),
    )


def _options(call: Call, queue: Any) -> dict[str, Any]:
    """As ``enqueue`` takes them."""
    if "job_id" in call.options:
        raise ConfigurationError("a call cannot set job_id, since each job gets its own: use key= to find it again")
    if call.options.keys() - _KNOWN:
        # An option that no override of enqueue names would reach the function as an argument.
        hooks = overrides(queue, rq.Queue, "enqueue")
        named = {name for hook in hooks for name in inspect.signature(hook).parameters} - _OURS - {"pipeline"}
        refuse_mistyped(call, [*_KNOWN, *named], "a call on RQ", open_ended=False)
    options = dict(call.options)
    if "meta" in options:  # hooks write to it, and a call may be sent many times
        options["meta"] = dict(options["meta"])
    if call.retries is not None:
        options["retry"] = rq.Retry(call.retries) if call.retries else None
    if call.timeout:
        options["job_timeout"] = math.ceil(call.timeout / 1_000)
    return options


def _unhooked(queue: Any, call: Call, options: dict[str, Any]) -> Caught:
    at_front, timeout = options.pop("at_front", False), options.pop("job_timeout", None)
    return Caught(queue.create_job(call.task, call.args, dict(call.kwargs), timeout=timeout, **options), at_front)
