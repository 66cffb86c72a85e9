"""What ties an RQ job to its record: fields of our own in the job's hash."""

from __future__ import annotations

import json
from dataclasses import dataclass
from functools import cache
from typing import Any

from later_plugins.core.messages import Ticket

FIELD = "later"
DOOMED = "later_doomed"
_FIELDS = (FIELD, "later_taken", "created_at", "enqueued_at", "later_put_back", DOOMED)
_FORMAT_1 = ("store", "id", "attempt", "shape", "created_at", "enqueued_at")
"""It wrote a list, and its jobs may still be in a queue."""


@cache
def reading_refs(job_class: Any) -> Any:
    """A job class that keeps our fields from the hash that RQ reads anyway, and then becomes ``job_class``."""

    def restore(job: Any, raw: dict[bytes, bytes]) -> None:
        job.__class__, job.later_fields = job_class, [raw.get(name.encode()) for name in _FIELDS]
        job.restore(raw)

    return type(job_class.__name__, (job_class,), {"restore": restore})


def tracked_key(queue: Any) -> str:
    """A set of the functions whose jobs in this queue have had records. A worker's parent imports only those."""
    return f"{queue.key}:later:functions"


@dataclass(frozen=True)
class RecordRef:
    """A job as it is in Redis. Whenever RQ itself enqueues it again, that is its next attempt."""

    ticket: Ticket | None
    attempt: int
    published: int
    taken: str
    """Changes each time that a worker takes the job from the store."""
    created_at: str
    enqueued_at: str
    redelivered: bool = False
    """A worker has put it back in its queue, and the store may know it already."""
    doomed: str = ""
    """Why it is in its queue only to fail."""

    @classmethod
    def read(cls, job: Any) -> RecordRef:
        fields = vars(job).pop("later_fields", None) or job.connection.hmget(job.key, *_FIELDS)
        text, taken, created_at, enqueued_at, put_back, doomed = ((field or b"").decode() for field in fields)
        found = json.loads(text or "{}")
        found = dict(zip(_FORMAT_1, found, strict=True)) if isinstance(found, list) else found
        if found.get("created_at") != created_at:  # a new job, perhaps under an old one's id
            redelivered = bool(put_back) and put_back == enqueued_at
            return cls(None, 0, 0, taken, created_at, enqueued_at, redelivered, doomed)
        ticket = Ticket(found["store"], found["id"], found["attempt"])
        attempt = ticket.attempt + (found["enqueued_at"] != enqueued_at)
        return cls(ticket, attempt, found.get("published", 0), taken, created_at, enqueued_at, doomed=doomed)

    def text(self, ticket: Ticket) -> str:
        times = {"published": self.published, "created_at": self.created_at, "enqueued_at": self.enqueued_at}
        return json.dumps(vars(ticket) | times)
