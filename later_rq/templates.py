"""Turns a call into the hash that RQ would have saved, without saving it."""

from __future__ import annotations

import base64
import inspect
import json
import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import rq

from later_plugins.core.calls import Call
from later_plugins.core.errors import ConfigurationError, SerializationError
from later_plugins.core.messages import Message, Route
from later_plugins.core.text import refuse_unknown

if TYPE_CHECKING:
    from .host import RQHost

_OURS = {"self", "func", "args", "kwargs", "job_id", "status", "timeout"}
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
        found = json.loads(payload)
        return cls(**found | {"fields": {name: base64.b64decode(text) for name, text in found["fields"].items()}})


def serialize(host: RQHost, call: Call, job_id: str) -> Message:
    if "job_id" in call.options:
        raise ConfigurationError("a call cannot set job_id, since each job gets its own: use key= to find it again")
    refuse_unknown(call.options, _KNOWN, "a call on RQ")
    options = dict(call.options)
    at_front, timeout = bool(options.pop("at_front", False)), options.pop("job_timeout", None)
    if call.retries:
        options["retry"] = rq.Retry(call.retries)
    queue = host.queue(call.queue)
    timeout = math.ceil(call.timeout / 1_000) if call.timeout else timeout
    job = queue.create_job(call.task, call.args, dict(call.kwargs), timeout=timeout, job_id=job_id, **options)
    try:
        mapping = job.to_dict()
    except Exception as error:
        raise SerializationError(f"the arguments of {call.task} cannot be serialized: {error}") from error
    encode = host.connection.get_encoder().encode
    native = bool(options.get("depends_on") or options.get("rate_limit"))
    template = Template({name: encode(value) for name, value in mapping.items()}, at_front, native)
    return Message(
        call.task,
        Route(host.broker, queue.name),
        template.dumps(),
        priority=call.priority or 0,
        lifetime=job.ttl and job.ttl * 1_000,
        redelivers=bool(job.retries_left),
        waits_in_host=native,
    )
