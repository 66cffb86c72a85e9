"""How a worker with a free slot takes jobs from the store, on every host."""

from __future__ import annotations

import logging
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from ..core.ids import nonce
from ..core.messages import ENDED, Outgoing
from ..jobs.attempts import Completion
from ..jobs.store import job_store
from ..jobs.takings import TakeRequest
from ..storage.base import LONGEST_SLEEP
from .arrival import Start
from .reports import Unclaimed
from .runtime import WorkerRuntime

log = logging.getLogger("later")

EVERY_QUEUE = ""
"""As a queue's name: all the queues of the broker."""
_MOST_AT_ONCE = 32
_MOST_TURNS_OWED = 16


class TakenJob(NamedTuple):
    job: Outgoing
    start: Start | None
    """``None`` if it has ended and its host is to be told, or if its host holds it and is to be asked."""


class Taker:
    """Knows when the store is worth asking, and whose turn it is when the broker has work too."""

    def __init__(self, runtime: WorkerRuntime, longest_sleep: float = LONGEST_SLEEP) -> None:
        self._runtime, self._host, self._longest_sleep = runtime, runtime.host, longest_sleep
        self._token = nonce()
        self._asked: float | None = None
        self._most_asked = 0
        self._rooms_first = False
        self._due: dict[str, float] = {}
        self.store_wait: int | None = None
        """What the store last said: the milliseconds until a room has more, if a time can tell."""
        self.turns_owed = 0
        """How many jobs the store may start before the broker's next."""

    @property
    def token(self) -> str:
        """That of the next job that it takes."""
        return f"{self._token}-1"

    def wait(self, queues: Sequence[str]) -> float:
        """For how many seconds these queues will have nothing, unless there is a notification."""
        if self._host.standing_by:
            return LONGEST_SLEEP
        due = self._due
        return max(min((due.get(queue, 0) for queue in queues), default=float("inf")) - time.monotonic(), 0)

    def due_after(self, now: int) -> int | None:
        """For a virtual clock, which stood at ``now`` when the store last answered."""
        return now + self.store_wait if self.store_wait else None

    def notify(self) -> None:
        self._due = {}

    def note_brokers_turn(self) -> None:
        """A room that its limit holds back saves its turns up, to use its quota when that comes."""
        self.turns_owed = min(self.turns_owed + 1, max(self.turns_owed, _MOST_TURNS_OWED if self.store_wait else 1))

    def give_up(self) -> None:
        """After a ``take`` that failed: hand back whatever the store started all the same, before its lease ends."""
        if self._most_asked:
            tokens = [f"{self._token}-{number + 1}" for number in range(self._most_asked)]
            self._runtime.link.tell_later(Unclaimed(tokens))
        self._token, self._asked, self._most_asked = nonce(), None, 0

    def take(
        self,
        queues: Sequence[str],
        count: int = 1,
        *,
        completions: Sequence[Completion] = (),
        idle: Sequence[str] = (),
        **more: Any,
    ) -> list[TakenJob]:
        """After ``StoreUnavailable``, the next call gets whatever this one took. ``more`` is for ``TakeRequest``."""
        broker, due = self._host.broker, self._due  # a notification from here on replaces it, and so is not missed
        request = TakeRequest(
            broker,
            self._token,
            min(count, _MOST_AT_ONCE),
            routes=[f"{broker}|{queue}" for queue in queues if queue != EVERY_QUEUE],
            idle=[f"{broker}|{queue}" for queue in idle],
            rooms_first=self._rooms_first,
            **more,
        )
        asked = self._asked = self._asked or time.monotonic()
        self._most_asked = max(self._most_asked, request.count)
        takings = job_store(self._runtime.store).take(request, completions)
        self._token, self._asked, self._most_asked = nonce(), None, 0
        for job_id in takings.stale:
            log.warning("the outcome of job %s was not recorded: the job has moved on without this worker", job_id)
        if count:
            wait = min(float("inf") if takings.wait is None else takings.wait / 1_000, self._longest_sleep)
            due.update(dict.fromkeys(queues, time.monotonic() + wait))
            self._rooms_first, self.store_wait = takings.rooms_first, takings.wait
            turns = sum(bool(taken.verdict) or taken.job.state in ENDED for taken in takings.taken)
            self.turns_owed = max(self.turns_owed - turns, 0)
        return [
            TakenJob(taken.job, Start(taken.job.ticket, taken.token, taken.verdict, asked) if taken.verdict else None)
            for taken in takings.taken
        ]
