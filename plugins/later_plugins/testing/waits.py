"""The library's waits under the fixture: they run the jobs and move the clock, since nobody else would."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from ..core.durations import DAY
from ..core.errors import WaitTimeout
from ..jobs.record import HERE
from ..jobs.store import job_store
from ..jobs.takings import ready_topic
from ..rooms.inline_turn import inline_turns
from ..storage.sqlite import SqliteStore
from ..storage.threads import awaited
from .clock import Clock
from .loops import call_on

T = TypeVar("T")

_LONGEST_WAIT = 400 * DAY
_PAUSE = 0.005
_MOST_PAUSES = 1_000
"""How long a coroutine may keep its turn in a room before the clock moves all the same."""


@dataclass(eq=False)
class _Wait:
    look: Callable[[], Any]
    end: int
    pause: Callable[[], float] | None = None
    """For a turn in a room, of which no pump knows: the seconds until it may come."""
    found: Any = None
    error: Exception | None = None
    over: bool = False

    def check(self) -> bool:
        if not self.over:
            try:
                self.found = self.look()
            except Exception as error:  # it belongs to this wait, whichever one is looking
                self.error = error
            self.over = self.found is not None or self.error is not None
        return self.over


class DrivenStore(SqliteStore):
    synchronous = "OFF"
    clock: Clock

    def __init__(self, path: Path, clock: Clock, drain: Callable[[], int]) -> None:
        """``drain`` runs what can run now, and returns when something is next due."""
        super().__init__(path)
        self.clock, self._drain = clock, drain
        self._awaited: dict[_Wait, object] = {}

    def wait_for(
        self,
        topic: str,
        look: Callable[[], T | None],
        timeout: float | None,
        what: str,
        every: Callable[[], float] = float,
    ) -> T:
        wait = _Wait(look, self.clock() + (_LONGEST_WAIT if timeout is None else round(timeout * 1_000)))
        if for_turn := topic == ready_topic(str(HERE)):
            wait.pause = every
        if loop := awaited.get(threading.current_thread()):
            self._await(loop, wait, for_turn)
        else:
            with self.clock.held():
                while not wait.over:
                    self._advance([wait])
        if wait.error:
            raise wait.error
        found: T | None = wait.found
        if found is None:
            raise WaitTimeout(f"gave up waiting for {what}" + ("" if timeout is None else f" after {timeout:g}s"))
        return found

    def _await(self, loop: Any, wait: _Wait, for_turn: bool) -> None:
        """Each awaited wait has a thread, but the work is done on the test's, a step at a time."""
        pauses, own = 0, {turn.id for turn in inline_turns.get()}

        def step() -> bool:
            """False if the clock must wait for another coroutine."""
            if wait.check():
                return True
            waits = [other for other, on in self._awaited.copy().items() if on is loop and not other.over]
            under_way = [*awaited.copy().values()].count(loop) > len(waits)  # a wait is just beginning or ending
            if pauses < _MOST_PAUSES and (under_way or (for_turn and self._turns_taken() - own)):
                return False
            with self.clock.held():
                self._advance(waits)
            return True

        self._awaited[wait] = loop
        try:
            while not wait.over:
                if call_on(loop, step):
                    pauses = 0
                else:
                    pauses += 1
                    time.sleep(_PAUSE)
        finally:
            del self._awaited[wait]

    def _turns_taken(self) -> set[str]:
        jobs = (stored.job for stored in job_store(self).scan())
        return {job.id for job in jobs if job.state == "running" and job.route == str(HERE)}

    def _advance(self, waits: list[_Wait]) -> None:
        """Run what can run. If that ends none of the waits, move the clock to what is due next or to a timeout."""
        if any(wait.check() for wait in waits):
            return
        due = self._drain()
        if any(wait.check() for wait in waits):
            return
        first = min(waits, key=lambda wait: wait.end)
        if self.clock() >= first.end:
            first.over = True
        else:
            turns = (self.clock() + round(wait.pause() * 1_000) for wait in waits if wait.pause)
            self.clock.advance_to(min(due, first.end, *turns))
