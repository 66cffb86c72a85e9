"""A Celery message as the store keeps it, and the header that ties a message to its record."""

from __future__ import annotations

import base64
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from kombu.utils import json as kombu_json

from later_plugins.core.calls import MAX_PRIORITY
from later_plugins.core.messages import Outgoing, Ticket
from later_plugins.runtime.arrival import job_id_of

HEADER = "later"
BIRTH_HEADER = "later_birth"
"""Tells apart two jobs that a sender gave one id. ``retry()`` copies it."""
RETRIES_HEADER = "later_retries"
PART_HEADER = "later_part_of"
"""On the tasks that replace a job, other than the last: the record to fail if they do."""

# Whatever else a message has describes one delivery, or a body that has been decompressed since.
_PROPERTIES = (
    *("correlation_id", "reply_to", "priority", "delivery_mode", "message_id", "type", "app_id"),
    *("MessageGroupId", "MessageDeduplicationId", "message_attributes"),  # SQS
)
_DROPPED_HEADERS = (HEADER, "compression", "redelivered", "x-delivery-count")
_encode: Callable[[Any], str] = kombu_json.JSONEncoder(separators=(",", ":")).encode
_decode = json.JSONDecoder(object_hook=kombu_json.object_hook).raw_decode


@dataclass
class Stamp:
    """Our header. ``retry()`` copies it, so a message's attempt is ``base`` plus Celery's count of retries."""

    ticket: Ticket
    base: int = 0
    ended: str | None = None
    """The job ended in the store, and the message is only to tell Celery."""
    token: str = ""
    refusal: str | None = None
    stored: bool = False
    """The store sends this very message again if it is lost. The gate clears it, so no retry inherits it."""

    def dumps(self) -> str:
        return _encode([*vars(self.ticket).values(), self.base, self.ended, self.token, self.refusal, self.stored])

    @classmethod
    def read(cls, headers: Any, task_id: str | None) -> Stamp | None:
        """``None`` too for a header that was copied from another job."""
        text = headers.get(HEADER) if headers else None
        if not text:
            return None
        store, record, attempt, shape, *rest = _decode(text)[0]
        stamp = cls(Ticket(store, record, attempt, shape), *rest)
        return stamp if job_id_of(stamp.ticket) == task_id else None


@dataclass
class Envelope:
    body: bytes
    content_type: str
    content_encoding: str
    headers: Mapping[str, Any]
    properties: Mapping[str, Any]
    retries: int = 0

    @classmethod
    def of(
        cls,
        body: str | bytes,
        content_type: str,
        content_encoding: str,
        headers: Mapping[str, Any],
        properties: Mapping[str, Any],
        retries: int = 0,
    ) -> Envelope:
        return cls(
            body.encode(content_encoding) if isinstance(body, str) else bytes(body),
            content_type,
            content_encoding,
            {name: value for name, value in headers.items() if name not in _DROPPED_HEADERS} | {"eta": None},
            {name: properties[name] for name in _PROPERTIES if properties.get(name) is not None},
            retries,
        )

    def dumps(self) -> str:
        return _encode(vars(self) | {"body": base64.b64encode(self.body).decode()})

    @classmethod
    def loads(cls, payload: str) -> Envelope:
        fields = _decode(payload)[0]
        return cls(**fields | {"body": base64.b64decode(fields["body"])})

    def addressed(self, job: Outgoing) -> Envelope:
        """The message for one publishing of a job, whose id need not be the one that its template was made with."""
        queued = job.state == "queued"
        stamp = Stamp(job.ticket, job.ticket.attempt - self.retries, None if queued else job.state, stored=queued)
        task_id, made_for = job_id_of(job.ticket), self.headers.get("id")
        headers, properties = {**self.headers, HEADER: stamp.dumps()}, dict(self.properties)
        if made_for not in (None, task_id):
            headers["id"] = properties["correlation_id"] = task_id
            if headers.get("root_id") == made_for:
                headers["root_id"] = task_id
        return Envelope(self.body, self.content_type, self.content_encoding, headers, properties, self.retries)


def rank(app: Any, priority: object) -> int:
    """A message's priority with higher first. On a Redis broker Celery serves zero first, and the room does too."""
    number = max(min(priority, MAX_PRIORITY), 0) if isinstance(priority, int) else 0
    return -number if number and _zero_first(app) else number


def broker_priority(app: Any, ranked: int) -> int:
    """The nearest that the broker has to a priority with higher first."""
    return max(-ranked if _zero_first(app) else ranked, 0)


def _zero_first(app: Any) -> bool:
    return str(app.conf.broker_write_url or app.conf.broker_url).lstrip("['\"(").startswith(("redis", "sentinel"))
