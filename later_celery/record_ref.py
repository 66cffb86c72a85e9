"""The header that ties a message in the broker to its record."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import Any

from later_plugins.core.messages import Ticket, unmarked
from later_plugins.core.records import compact, load

HEADER = "later_stamp"
_FORMAT_1_HEADER = "later"
"""Any other value under this name is the sender's own."""
RETRIES_HEADER = "later_retries"
PART_HEADER = "later_part_of"
"""On the tasks that replace a job, other than the last: the record to fail if they do."""

SEALED = "application/x-needs-later-celery"
"""The content type of a published job. A worker without the library refuses it, and so cannot run it unrecorded."""


def header_in(headers: Any) -> str:
    """The name under which a message would refer to its record."""
    return HEADER if HEADER in headers else _FORMAT_1_HEADER


def count(header: object) -> int:
    """A sender may put anything in a header."""
    return header if type(header) is int and 0 <= header < 2**31 else 0


def headers_of(request: Any) -> dict[str, Any]:
    """Celery puts a header that is itself named ``headers`` in their place, whatever it holds."""
    return request.headers if isinstance(request.headers, dict) else {}


def part_of(headers: Any) -> str | None:
    found = headers.get(PART_HEADER)
    return found if isinstance(found, str) else None


@dataclass
class RecordRef:
    store: str
    id: str
    base: int = 0
    """The message's attempt is this plus Celery's count of retries."""
    published: int = 0
    content_type: str | None = None
    """The true one, if the store published the message."""
    eta: str | None = None
    """The time that a retry asked for, and has waited for in the store."""
    ended: str | None = None
    """Format 1 sent a message to tell Celery how a job had ended in the store. It must not run."""

    def ticket(self, retries: object) -> Ticket:
        return Ticket(self.store, self.id, self.base + count(retries))

    def dumps(self) -> str:
        return json.dumps(compact(self), separators=(",", ":"))

    @classmethod
    def read(cls, headers: Any, task_id: object) -> RecordRef | None:
        """``None`` too for a header that is not ours, or was copied from another job."""
        try:
            found = json.loads(headers[header_in(headers)])
            # Format 1 wrote a list, and its messages may still be in a broker.
            ref = cls(found[0], found[1], found[4], ended=found[5]) if isinstance(found, list) else load(cls, found)
            ours = type(ref.base) is type(ref.published) is int and isinstance(ref.store, str)
            ours = ours and all(isinstance(text, str | None) for text in (ref.content_type, ref.eta))
            return ref if ours and unmarked(ref.id) == task_id else None
        except (LookupError, TypeError, ValueError, AttributeError, RecursionError):
            return None
