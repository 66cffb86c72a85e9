"""While the store is down, rests a queue in which every job needs it, so that a worker serves its other queues."""

from __future__ import annotations

import time

_SHORTEST_REST = 1.0
_LONGEST_REST = 5.0


class QueueBackoff:
    """A queue rests only once all its jobs have been put back, which leaves them in their order."""

    def __init__(self) -> None:
        self._put_back: dict[str, tuple[int, float]] = {}
        """By queue: how many jobs in a row have been put back, and since when."""
        self._rests: dict[str, float] = {}

    def note_put_back(self, queue: str, length: int) -> None:
        now = time.monotonic()
        count, began = self._put_back.pop(queue, (0, now))
        if count + 1 < length:
            self._put_back[queue] = count + 1, began
        else:
            self._rests[queue] = now + min(max(now - began, _SHORTEST_REST), _LONGEST_REST)

    def note_served(self, queue: str) -> None:
        self._put_back.pop(queue, None)

    def resting(self) -> dict[str, float]:
        """The seconds that each such queue has left."""
        now = time.monotonic()
        return {queue: until - now for queue, until in self._rests.items() if until > now}
