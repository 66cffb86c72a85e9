"""Publishes stored jobs as the messages that a stock worker expects."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from later_plugins.core.host_api import HandBackTarget
from later_plugins.core.messages import HandedBackJob
from later_plugins.core.times import to_datetime
from later_plugins.runtime.arrival import job_id_of

from .envelope import Envelope
from .record_ref import HEADER, PART_HEADER, RETRIES_HEADER
from .send_ids import without_send_id

if TYPE_CHECKING:
    from .host import CeleryHost

_OURS = (HEADER, PART_HEADER, RETRIES_HEADER)


class CeleryHandBackTarget(HandBackTarget):
    """A sealed message cannot be fetched out of every broker. It stays, and a stock worker discards it."""

    def __init__(self, host: CeleryHost) -> None:
        self._host = host

    def send(self, leaving: HandedBackJob) -> Exception | None:
        if leaving.held_by_host:  # Celery has sent its next message itself, unsealed
            return None
        try:
            envelope = Envelope.loads(leaving.job.payload).named(leaving.job)
        except (ValueError, LookupError, TypeError) as error:
            return error
        headers, properties = without_send_id(envelope.headers, envelope.properties)
        headers = {name: value for name, value in headers.items() if name not in _OURS}
        for name, time in (("eta", leaving.due), ("expires", leaving.deadline)):
            headers[name] = None if time is None else to_datetime(time).isoformat()
        stock = replace(envelope, headers=headers, properties=properties)
        errors = self._host.publisher.send([(leaving.job.queue, stock)])
        if errors:
            raise errors[0]
        return None

    def cancel(self, leaving: HandedBackJob) -> None:
        from .endings import mark_ended

        mark_ended(self._host.app, job_id_of(leaving.job.ticket), None)
