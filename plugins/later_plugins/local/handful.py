"""Jobs that take less time than a step in the store are taken, and ended, a handful in one step."""

from __future__ import annotations

import logging
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Sequence

from .store import Ending, Taken

log = logging.getLogger("later.worker")

QUICK = 0.001
"""A job is quick if it succeeds within this many seconds."""
PROOF = 16
"""A task is quick once so many of its jobs in a row have been."""
LONGEST = 0.05
"""After this many seconds, a handful is put down although one of its jobs is still running."""


class Pace:
    def __init__(self) -> None:
        self.quick: set[str] = set()
        self._runs: Counter[str] = Counter()

    def note(self, task: str, *, quick: bool) -> None:
        if not quick:
            self._runs.pop(task, None)
            self.quick.discard(task)
        elif task not in self.quick:
            self._runs[task] += 1
            if self._runs[task] >= PROOF:
                self.quick.add(task)


class Handful:
    """What a child has taken. A thread sees to it that a job which turns out slow holds up none of the others."""

    def __init__(self, settle: Callable[[Sequence[Ending]], object]) -> None:
        self._settle = settle
        self._lock = threading.Lock()
        self._ahead: deque[Taken] = deque()
        self._endings: list[Ending] = []
        self._until = 0.0
        self._several = threading.Event()

    def fill(self, jobs: Sequence[Taken]) -> None:
        with self._lock:
            self._ahead.extend(jobs)
            if len(jobs) > 1:
                self._until = time.monotonic() + LONGEST
                self._several.set()

    def next(self) -> Taken | None:
        with self._lock:
            return self._ahead.popleft() if self._ahead else None

    def end(self, ending: Ending) -> None:
        with self._lock:
            self._endings.append(ending)

    def put_down(self) -> list[Ending]:
        """The endings that are still to be recorded, and one for each job that has not begun."""
        with self._lock:
            return self._empty()

    def watch(self) -> None:
        while self._several.wait():
            time.sleep(max(self._until - time.monotonic(), 0) if self._until else LONGEST)
            with self._lock:
                if 0 < self._until <= time.monotonic():
                    try:
                        self._settle(self._empty())
                    except Exception:  # their leases will lapse, and they run again
                        log.exception("the jobs beside a slow one could not be put down")
                if not self._until:
                    self._several.clear()

    def _empty(self) -> list[Ending]:
        endings = self._endings + [unbegun(job.ticket.id, job.token) for job in self._ahead]
        self._endings, self._until = [], 0
        self._ahead.clear()
        return endings


def unbegun(job_id: str, token: str) -> Ending:
    return Ending(job_id, token, "unbegun", detail="handed back before it began")
