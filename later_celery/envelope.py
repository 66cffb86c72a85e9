"""A Celery message as the store keeps it."""

from __future__ import annotations

import base64
import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from later_plugins.core.calls import MAX_PRIORITY
from later_plugins.core.deflating import deflated, inflated
from later_plugins.core.messages import Outgoing
from later_plugins.core.records import compact, load
from later_plugins.runtime.arrival import job_id_of

from .internals import JSONEncoder, json_object_hook
from .record_ref import HEADER, SEALED, RecordRef
from .send_ids import PROPERTY, send_id_of

_DROPPED_PROPERTIES = frozenset(
    {"delivery_info", "delivery_tag", "body_encoding", "expiration", "DelaySeconds"}  # of one delivery
    | {"body", "content_type", "content_encoding", "headers", "application_headers"}  # kept elsewhere
    | {"exchange", "routing_key", "declare", "serializer", "mandatory", "immediate"}  # the rest tell kombu how to send
    | {"retry", "retry_policy", "timeout", "confirm_timeout"}
)
_DROPPED_HEADERS = (HEADER, "compression")
_DELIVERY_HEADERS = ("redelivered", "x-delivery-count")
_encode: Callable[[Any], str] = JSONEncoder(separators=(",", ":")).encode
_decode = json.JSONDecoder(object_hook=json_object_hook).raw_decode


@dataclass
class Envelope:
    body: bytes
    content_type: str
    content_encoding: str
    headers: Mapping[str, Any]
    properties: Mapping[str, Any]
    retries: int = 0
    eta: str | None = None
    """For the request to show. As a header it would make Celery wait again, by another clock than the store's."""
    delivery: Mapping[str, Any] | None = None
    """What the broker said of a message that it has delivered."""

    @classmethod
    def of(
        cls,
        body: str | bytes,
        content_type: str,
        content_encoding: str,
        headers: Mapping[str, Any],
        properties: Mapping[str, Any],
        retries: int = 0,
        delivery: Mapping[str, Any] | None = None,
    ) -> Envelope:
        dropped = _DROPPED_HEADERS if delivery else (*_DROPPED_HEADERS, *_DELIVERY_HEADERS)
        eta = headers.get("eta") if retries or delivery else None  # a call's is counted from its launch
        return cls(
            body.encode(content_encoding) if isinstance(body, str) else bytes(body),
            content_type,
            content_encoding,
            {name: value for name, value in headers.items() if name not in dropped} | {"eta": None},
            {name: value for name, value in properties.items() if name not in _DROPPED_PROPERTIES and _keeps(value)},
            retries,
            eta if isinstance(eta, str) else None,
            delivery,
        )

    def dumps(self) -> str:
        return deflated(_encode(compact(self) | {"body": base64.b64encode(self.body).decode()}))

    @classmethod
    def loads(cls, payload: str) -> Envelope:
        fields = _decode(inflated(payload))[0]
        return load(cls, fields | {"body": base64.b64decode(fields["body"])})

    def named(self, job: Outgoing) -> Envelope:
        """The message of one job, whose id need not be the one that its template was made with."""
        task_id, made_for = job_id_of(job.ticket), self.headers.get("id")
        headers, properties = {**self.headers, "id": task_id, "task": job.task}, dict(self.properties)
        if made_for not in (None, task_id):
            properties["correlation_id"] = task_id
            if send_id_of(None, properties):
                del properties[PROPERTY]
            if headers.get("root_id") == made_for:
                headers["root_id"] = task_id
        if made_for is None:  # Celery's first protocol has these in the body
            headers["retries"] = self.retries
        return replace(self, headers=headers, properties=properties)

    def sealed(self, job: Outgoing) -> Envelope:
        """The message to publish."""
        named, ticket = self.named(job), job.ticket
        base = ticket.attempt - self.retries
        ref = RecordRef(ticket.store, ticket.id, base, job.published, self.content_type, self.eta)
        return replace(named, content_type=SEALED, headers={**named.headers, HEADER: ref.dumps()})


def _keeps(value: object) -> bool:
    """Celery passes on any option that it does not know as a property, and AMQP ignores one that it cannot send."""
    try:
        return isinstance(value, str | int) or (value is not None and bool(_encode(value)))
    except (TypeError, ValueError):
        return False


def rank(app: Any, priority: object) -> int:
    """A message's priority with higher first. On a Redis broker Celery serves zero first, and the room does too."""
    number = max(min(priority, MAX_PRIORITY), 0) if isinstance(priority, int) else 0
    return -number if number and _zero_first(app) else number


def lowest_rank(consumer: Any, priorities: Iterable[object]) -> int | None:
    """The lowest rank of a job that the broker would serve beside one of the messages with these priorities."""
    if not (ranks := [rank(consumer.app, priority) for priority in priorities]):
        return None
    if not _zero_first(consumer.app):
        return min(ranks) or -MAX_PRIORITY
    steps = getattr(consumer.task_consumer.channel, "priority_steps", ())
    return 1 - min((step for step in steps if step > -min(ranks)), default=MAX_PRIORITY + 1)


def broker_priority(app: Any, ranked: int) -> int:
    """The nearest that the broker has to a priority with higher first."""
    return max(-ranked if _zero_first(app) else ranked, 0)


def _zero_first(app: Any) -> bool:
    return str(app.conf.broker_write_url or app.conf.broker_url).lstrip("['\"(").startswith(("redis", "sentinel"))
