"""In a run of quick jobs, a success is carried to the store by the next job's start, which saves a round trip.

One that no start has come for in a moment is written by a thread.
"""

from __future__ import annotations

import logging
import os
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import NamedTuple, TypeVar

from ..core.errors import StoreUnavailable
from ..core.messages import Ticket
from ..jobs.leases import leases
from ..jobs.record import Success
from ..jobs.store import job_store
from ..storage.base import Store, persist, waiting_up_to
from ..storage.forks import forks

T = TypeVar("T")
log = logging.getLogger("later")

QUICK = 0.01
"""The success of a job that took more seconds than this is worth a round trip of its own."""
MOMENT = 0.05
"""The longest that a success waits, and the longest gap between two starts of a run, in seconds."""
RUN = 32
"""How many starts make a run, and how many a longer gap takes off it. So where each job waits for the last one's end,
only one in so many is held up, while a run outlasts a hiccup of the machine."""
_LONGEST_RUN = 4 * RUN
_IDLE = 1.0


class _Carried(NamedTuple):
    store: Store
    success: Success
    since: float


class _Carrier:
    def __init__(self) -> None:
        self._reset()
        os.register_at_fork(after_in_child=self._reset)

    def _reset(self) -> None:
        self._waiting: deque[_Carried] = deque()
        self._run, self._last_start = 0, 0.0
        self._watching = threading.Lock()
        self._writing = threading.Lock()

    def carry(self, store: Store, success: Success, started: float) -> bool:
        """Take over a success and its lease, unless the job was slow or no other is likely to follow."""
        now = time.monotonic()
        if self._run < RUN or now - started > QUICK or store.clock:  # on a virtual clock, no moment would pass
            return False
        self._waiting.append(_Carried(store, success, now))
        if self._watching.acquire(False):
            threading.Thread(target=self._watch, name="later-carrier", daemon=True).start()
        return True

    def along(self, store: Store, start: Callable[[Success | None], T]) -> T:
        """Make a start, with a success that waits for this store if there is one."""
        now = time.monotonic()
        gap, self._last_start = now - self._last_start, now
        if gap <= MOMENT:
            self._run = min(self._run + 1, _LONGEST_RUN)
        else:
            self._run = max(self._run - RUN, 0) if gap < _IDLE else 0
        carried = self._next()
        if carried and carried.store is store:
            return self._deliver(carried, start)
        if carried:
            self._waiting.appendleft(carried)
        return start(None)

    def flush(self) -> None:
        """Write what waits, however long the store is away. Call it before the process ends."""
        with self._writing:
            persist(self._write_all)

    def hurry(self) -> None:
        """Write what waits if the store is there. Call it before a job that has no start, and may kill the process."""
        with suppress(StoreUnavailable):
            self._write_all()

    def _write_all(self) -> None:
        while carried := self._next():
            self._deliver(carried, partial(_write, carried.store))

    def _next(self) -> _Carried | None:
        try:
            return self._waiting.popleft()
        except IndexError:
            return None

    def _deliver(self, carried: _Carried, step: Callable[[Success], T]) -> T:
        try:
            result = step(carried.success)
        except BaseException:  # an outage, or the next job's time limit
            self._waiting.appendleft(carried)
            raise
        leases.drop((carried.store, carried.success.id, carried.success.token))
        return result

    def _watch(self) -> None:
        """Lives for as long as the run does."""
        while True:
            while self._waiting or time.monotonic() - self._last_start <= MOMENT:
                wait = MOMENT
                with suppress(IndexError):
                    wait = self._waiting[0].since + MOMENT - time.monotonic()
                if wait > 0:
                    time.sleep(wait)
                else:
                    self._flush_or_give_up()
            self._watching.release()
            if not (self._waiting and self._watching.acquire(False)):
                return

    def _flush_or_give_up(self) -> None:
        try:
            self.flush()
        except Exception:
            log.exception("an outcome could not be recorded")
            if carried := self._next():  # the lapse of its lease will end it
                leases.drop((carried.store, carried.success.id, carried.success.token))


def _write(store: Store, success: Success) -> None:
    with forks.kept_out(), waiting_up_to(0):
        ticket = Ticket(store.id, success.id, success.attempt, None)
        job_store(store).finish(ticket, success.token, "succeeded", value=success.value)


carrier = _Carrier()
