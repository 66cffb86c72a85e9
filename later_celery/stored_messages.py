"""A job that was taken from the store, as the message that it was."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

import kombu
from kombu import serialization

from later_plugins.core.messages import Message, Outgoing, Route
from later_plugins.runtime.arrival import job_id_of

from .envelope import Envelope
from .tracking import arguments_of


class _Message(kombu.Message):
    """No broker holds it."""

    eta: str | None = None

    def reject(self, requeue: bool = False) -> None:
        pass


class _StandIn(_Message):
    """It has no content type, so its body goes to the pool as it is, whatever the app accepts."""

    def decode(self) -> Any:
        return self.body

    @property
    def payload(self) -> Any:
        return self.body


def accepted_by(app: Any) -> Any:
    return serialization.prepare_accept_content(app.conf.accept_content)


def message_of(job: Outgoing, accept: Any) -> Any:
    envelope = Envelope.loads(job.payload).named(job)
    body: Any = envelope.body
    delivery = {"exchange": "", "routing_key": job.queue, "redelivered": False, **(envelope.delivery or {})}
    delivery["redelivered"] = bool(delivery["redelivered"] or job.redelivered)
    message = _Message(
        body,
        content_type=envelope.content_type,
        content_encoding=envelope.content_encoding,
        headers=dict(envelope.headers),
        properties=dict(envelope.properties),
        delivery_info=delivery,
        accept=accept,
    )
    message.eta = envelope.eta
    return message


def salvaged(app: Any, broker: str, payload: str) -> Message | None:
    """For one of the app's tasks, on the queue that delivered it or else the one to which the app would send it."""
    with suppress(Exception):
        envelope = Envelope.loads(payload)
        task, delivery = app.tasks[envelope.headers["task"]], envelope.delivery or {}
        queue = None if delivery.get("exchange") else delivery.get("routing_key")
        queue = queue or app.amqp.router.route({"queue": getattr(task, "queue", None)}, task.name)["queue"].name
        return Message(task.name, Route(broker, queue), payload, redelivers=bool(task.acks_late))
    return None


def readable_message(app: Any, job: Outgoing) -> Any:
    """Its own or, if that is gone or cannot be decoded, one with no arguments."""
    message = None
    with suppress(Exception):
        message = message_of(job, accepted_by(app))
        arguments_of(message.payload)
        return message
    body: Any = ((), {}, {})
    return _StandIn(
        body,
        headers={"id": job_id_of(job.ticket), "task": job.task},
        properties=message.properties if message else {},
        delivery_info={"exchange": "", "routing_key": job.queue},
    )
