"""A child as its supervisor sees it: started, timed, killed and accounted for."""

from __future__ import annotations

import logging
import multiprocessing
import os
import signal
import time
from collections.abc import Sequence
from contextlib import suppress
from multiprocessing.connection import Connection

from ..core.errors import Failure
from .child import SPENT, Child, JobTimeout, overran
from .handful import unbegun
from .runner import failed
from .slot import Holding, Slot
from .store import Ending, QueueStore

log = logging.getLogger("later.worker")

_GRACE = 2.0
"""For how many seconds a job that has timed out may clean up before it is killed."""


class Supervised:
    def __init__(self, name: str, queues: Sequence[str], patience: float, limited: Connection) -> None:
        self.slot = Slot.shared()
        child = Child(self.slot, queues, patience, limited)
        self.process = multiprocessing.get_context("fork").Process(target=child.main, name=name)
        self.process.start()
        self._killed = False

    @property
    def overdue(self) -> bool:
        return 0 < self.slot.deadline < time.monotonic() - _GRACE

    @property
    def faulty(self) -> bool:
        """Whether it ended in a way that no job explains, and that its successor may repeat."""
        return self.process.exitcode not in (0, SPENT) and not self.slot.holding()

    def kill(self) -> None:
        self._killed = True
        self.process.kill()
        self.process.join(5)

    def bury(self) -> list[Ending]:
        """Once it has ended: what becomes of the jobs that it held."""
        status, jobs, begun = self.process.exitcode, self.slot.holding(), self.slot.begun
        if status and self.process.pid:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.process.pid, signal.SIGKILL)  # whatever its job had started
        how = f"was killed by signal {-status}" if status and status < 0 else f"exited with status {status}"
        results = zip(jobs, self.slot.results(), strict=False)
        endings = [Ending(job.id, job.token, "succeeded", result) for job, result in results]
        if running := jobs[len(endings) : begun]:
            endings.append(self._cut_short(running[0], how))
        elif status not in (0, SPENT) and not self._killed:
            log.error("%s %s", self.process.name, how)
        return endings + [unbegun(job.id, job.token) for job in jobs[begun:]]

    def unnoted(self, queues: QueueStore) -> list[Ending]:
        """What becomes of the jobs that it had taken and not yet noted. Reading one of them may be what killed it."""
        token = self.slot.taking.decode()
        return [unbegun(job, token) if self._killed else Ending(job, token, "lost") for job in queues.held(token)]

    def _cut_short(self, job: Holding, how: str) -> Ending:
        if self._killed and self.overdue:
            failure = Failure(JobTimeout.__name__, f"{overran(job.timeout)}, and was killed")
            return failed(job.id, job.token, job.label, failure, job.retry_in)
        if self._killed:
            log.warning("%s is handed back", job.label)
            return Ending(job.id, job.token, "returned", detail="handed back")
        log.error("%s %s while it ran %s", self.process.name, how, job.label)
        return Ending(job.id, job.token, "lost")
