"""How a worker tells its host of a job that has ended in the store, on Celery and RQ alike.

The store offers such a job to the workers of its queue, and again after each lease until one confirms.
"""

from __future__ import annotations

from dataclasses import dataclass

from ..core.errors import StoreUnavailable
from ..core.messages import Outcome, Ticket
from ..jobs.attempts import Completion
from ..jobs.record import Stored
from ..jobs.store import job_store
from .attempt import completion_of, kept_result
from .runtime import WorkerRuntime


@dataclass
class Announcement:
    runtime: WorkerRuntime
    ticket: Ticket

    def confirm(self) -> None:
        self.runtime.report(Completion(self.ticket.id, "", "announced", attempt=self.ticket.attempt))

    def record(self) -> Stored | None:
        """``None`` if there is nothing to tell after all, or the store is down and will offer the job again."""
        try:
            found = self.runtime.link.ask(lambda: job_store(self.runtime.store).read(self.ticket.id))
        except StoreUnavailable:
            return None
        return found if found and found.job.unannounced and found.job.attempt == self.ticket.attempt else None

    def mend(self, record: Stored, result: object) -> None:
        """The host has the job's success, which its worker did not live to report."""
        outcome, value = kept_result(result) if record.job.keeps_result else (Outcome("succeeded"), None)
        self.runtime.report(completion_of(self.ticket, record.job.lost_token or "", outcome, value))
        self.confirm()


def unseen_failure(ticket: Ticket, token: str, outcome: Outcome, *, unstarted: bool = False) -> Completion:
    """The end of an attempt that the host has no part in, and is to be told of."""
    completion = completion_of(ticket, token, outcome, unstarted=unstarted)
    completion.unseen = True
    return completion
