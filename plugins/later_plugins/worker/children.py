"""A child as its supervisor sees it: started, timed, killed and accounted for."""

from __future__ import annotations

import logging
import multiprocessing
import os
import signal
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection

from ..core.errors import Failure
from ..core.messages import Outgoing
from ..jobs.attempts import Completion
from ..runtime.cut_short import time_out_followers
from ..runtime.reports import Report, Unclaimed
from ..storage.current import current_store
from .child import SPENT, Child, JobTimeout, overran
from .host import host
from .runner import failed
from .slot import Holding, Slot
from .templates import loads

log = logging.getLogger("later.worker")

_GRACE = 2.0
"""For how many seconds a job that has timed out may clean up before it is killed."""


class Supervised:
    def __init__(self, name: str, queues: Sequence[str], idle_sleep: float, limited: Connection) -> None:
        self.slot = Slot.shared()
        child = Child(self.slot, queues, idle_sleep, limited)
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

    def final_reports(self) -> list[Report]:
        """Once it has ended: what becomes of its job. Reading one that it was still taking may be what killed it."""
        token = self.slot.taking.decode()
        return [*self._ending(), *([Unclaimed([token], lost=not self._killed)] if token else [])]

    def _ending(self) -> list[Completion]:
        status, job = self.process.exitcode, self.slot.holding()
        if status and self.process.pid:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.process.pid, signal.SIGKILL)  # whatever its job had started
        how = f"was killed by signal {-status}" if status and status < 0 else f"exited with status {status}"
        if job and not self.slot.succeeded:
            return [self._cut_short(job, how)]
        if status not in (0, SPENT) and not self._killed:
            log.error("%s %s", self.process.name, how)
        return [Completion(job.id, job.token, "succeeded", self.slot.result.decode() or None)] if job else []

    def _cut_short(self, job: Holding, how: str) -> Completion:
        if self._killed and self.overdue:
            failure = Failure(JobTimeout.__name__, f"{overran(job.timeout)}, and was killed")
            time_out_followers(current_store(host), job.id, job.token, partial(_timed_out, failure))
            return failed(job.id, job.token, job.label, failure, job.retry_in)
        if self._killed:
            log.warning("%s is handed back", job.label)
            return Completion(job.id, job.token, "returned", detail="handed back")
        log.error("%s %s while it ran %s", self.process.name, how, job.label)
        return Completion(job.id, job.token, "lost")


def _timed_out(failure: Failure, followers: Sequence[Outgoing], token: str) -> Iterator[Completion]:
    for job in followers:
        with suppress(ValueError, TypeError, AttributeError):  # its stored call cannot be read
            retry_in = loads(job.payload).retry_in(job.retried)
            yield failed(job.ticket.id, token, f"{job.task}[{job.ticket.id}]", failure, retry_in)
