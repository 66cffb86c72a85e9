"""Turns a call into the message that ``apply_async`` would have published."""

from __future__ import annotations

from typing import TYPE_CHECKING

from kombu.exceptions import EncodeError

from later_plugins.core.calls import Call, NotSent
from later_plugins.core.durations import milliseconds
from later_plugins.core.errors import SerializationError
from later_plugins.core.messages import Message
from later_plugins.core.tracing import carried, untraced

from .capturing_producer import moment as moment
from .envelope import broker_priority
from .sending import send

if TYPE_CHECKING:
    from .host import CeleryHost


def serialize(host: CeleryHost, call: Call, job_id: str) -> Message:
    try:
        capture = send(host.app, call, job_id)
    except EncodeError as error:
        raise SerializationError(f"the arguments of {call.task} cannot be serialized: {error}") from error
    if envelope := capture.envelope:
        envelope.headers = {**envelope.headers, "expires": None}  # the store keeps the job's times
        if call.purpose == "repeat":
            envelope.headers = untraced(envelope.headers) | {"root_id": envelope.headers["id"], "parent_id": None}
        else:
            envelope.headers = carried(envelope.headers)
    try:
        message = capture.message(host)
    except TypeError as error:
        raise SerializationError(f"the headers of {call.task} cannot be serialized: {error}") from error
    if envelope is None or message is None:
        raise NotSent.by("apply_async or send_task", call)

    if call.priority is not None and envelope.properties.get("priority") == broker_priority(host.app, call.priority):
        message.priority = call.priority  # the broker's range is narrower
    # The store counts these from when the job is launched, which for a step or a callback is later than now.
    if (countdown := capture.seconds("eta")) is not None:
        message.due, message.delay = None, milliseconds(countdown, "countdown")
    if (expires := capture.seconds("expires")) is not None:
        message.deadline, message.lifetime = None, milliseconds(expires, "expires")
    message.rewritten = not call.is_sent_as(message.task, *capture.body[:2])
    return message
