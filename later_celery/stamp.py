"""The header that ties a message in the broker to its record."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import Any

from later_plugins.core.messages import Ticket, unmarked
from later_plugins.core.records import compact, load

HEADER = "later"
BIRTH_HEADER = "later_birth"
"""Tells apart two jobs that a sender gave one id. ``retry()`` copies it."""
RETRIES_HEADER = "later_retries"
PART_HEADER = "later_part_of"
"""On the tasks that replace a job, other than the last: the record to fail if they do."""

SEALED = "application/x-needs-later-celery"
"""The content type of a published job. A worker without the library refuses it, and so cannot run it unrecorded."""


@dataclass
class Stamp:
    store: str
    id: str
    base: int = 0
    """The message's attempt is this plus Celery's count of retries."""
    published: int = 0
    content_type: str | None = None
    """The true one, if the store published the message."""
    ended: str | None = None
    """Format 1 sent a message to tell Celery how a job had ended in the store. It must not run."""

    def ticket(self, retries: int | None) -> Ticket:
        return Ticket(self.store, self.id, self.base + (retries or 0))

    def dumps(self) -> str:
        return json.dumps(compact(self), separators=(",", ":"))

    @classmethod
    def read(cls, headers: Any, task_id: object) -> Stamp | None:
        """``None`` too for a header that is not ours, or was copied from another job."""
        try:
            found = json.loads(headers[HEADER])
            # Format 1 wrote a list, and its messages may still be in a broker.
            stamp = cls(found[0], found[1], found[4], ended=found[5]) if isinstance(found, list) else load(cls, found)
            ours = type(stamp.base) is type(stamp.published) is int and isinstance(stamp.store, str)
            return stamp if ours and unmarked(stamp.id) == task_id else None
        except (LookupError, TypeError, ValueError, AttributeError, RecursionError):
            return None
