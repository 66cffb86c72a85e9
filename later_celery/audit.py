"""Tells when a published message has left its queue, which no broker will say of one message."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from later_plugins.core.messages import Outgoing


@dataclass
class _Queue:
    """What was sent by the time ``passed`` has left. ``next`` takes its place once ``received`` reaches ``mark``."""

    received: int = 0
    passed: int = -1
    next: int = -1
    mark: int = 0


class Auditor:
    """A message has left once its queue is empty, or this worker has taken as many as stood in it after it was sent."""

    def __init__(self) -> None:
        self._queues: dict[str, _Queue] = {}

    @property
    def counting(self) -> bool:
        """Whether any mark is still to be reached."""
        return any(queue.received < queue.mark for queue in list(self._queues.values()))

    def count(self, name: str) -> None:
        if queue := self._queues.get(name):
            queue.received += 1

    def gone(self, name: str, depth: int, jobs: Sequence[Outgoing]) -> list[str]:
        queue = self._queues.setdefault(name, _Queue())
        received = queue.received
        if reached := received >= queue.mark:
            queue.passed = queue.next
        if reached or received + depth <= queue.mark:  # a mark never recedes, or a growing queue would outrun it
            queue.next, queue.mark = max(queue.next, *(job.published for job in jobs)), received + depth
        if depth == 0:
            queue.passed = queue.next
        return [job.ticket.id for job in jobs if job.published <= queue.passed]
