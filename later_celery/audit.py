"""Tells when a published message has left its queue, which no broker will say of one message."""

from __future__ import annotations

from collections.abc import Sequence

from later_plugins.core.messages import Outgoing

_MOST_WATCHED = 10_000
_SIGHTINGS = 2  # the store publishes a job again when it is missing twice


class Auditor:
    """A message has left once its queue is empty, or this worker has taken as many as stood in it when first asked."""

    def __init__(self) -> None:
        self._received: dict[str, int] = {}
        self._watched: dict[str, tuple[int, int]] = {}

    def count(self, routing_key: str) -> None:
        """Only keys that name an audited queue are counted, since a topic exchange may have keys without end."""
        if routing_key in self._received:
            self._received[routing_key] += 1

    def gone(self, queue: str, depth: int, jobs: Sequence[Outgoing]) -> list[str]:
        found, received = [], self._received.setdefault(queue, 0)
        for job_id in (job.ticket.id for job in jobs):
            mark, sightings = self._watched.pop(job_id, (received + depth, 0))
            if depth == 0 or received >= mark:
                found.append(job_id)
                sightings += 1
            if sightings < _SIGHTINGS:
                self._watched[job_id] = mark, sightings
        for job_id in list(self._watched)[:-_MOST_WATCHED]:
            del self._watched[job_id]
        return found
