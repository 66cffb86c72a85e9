"""What ties an RQ job to its record: a field of our own in the job's hash."""

from __future__ import annotations

import json
from dataclasses import dataclass
from functools import cache
from typing import Any

from later_plugins.core.messages import Ticket

FIELD = "later"
_FIELDS = (FIELD, "created_at", "enqueued_at")


@cache
def reading_stamps(job_class: Any) -> Any:
    """A job class that keeps our fields from the hash that RQ reads anyway, and then becomes ``job_class``."""

    def restore(job: Any, raw: dict[bytes, bytes]) -> None:
        job.__class__, job.later_fields = job_class, [raw.get(name.encode()) for name in _FIELDS]
        job.restore(raw)

    return type(job_class.__name__, (job_class,), {"restore": restore})


def tracked_key(queue: Any) -> str:
    """A set of the functions whose jobs in this queue have had records. A worker's parent imports only those."""
    return f"{queue.key}:later:functions"


@dataclass(frozen=True)
class Stamp:
    """A job as it is in Redis. Whenever RQ itself enqueues it again, that is its next attempt."""

    ticket: Ticket | None
    attempt: int
    created_at: str
    enqueued_at: str

    @classmethod
    def read(cls, job: Any) -> Stamp:
        fields = vars(job).pop("later_fields", None) or job.connection.hmget(job.key, *_FIELDS)
        text, created_at, enqueued_at = ((field or b"").decode() for field in fields)
        *ticket, stamped_created, stamped_enqueued = json.loads(text) if text else (None, None)
        if stamped_created != created_at:  # a new job, perhaps under an old one's id
            return cls(None, 0, created_at, enqueued_at)
        found = Ticket(*ticket)
        return cls(found, found.attempt + (stamped_enqueued != enqueued_at), created_at, enqueued_at)

    def text(self, ticket: Ticket) -> str:
        return json.dumps([*vars(ticket).values(), self.created_at, self.enqueued_at])
