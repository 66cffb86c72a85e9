"""Outcomes that a worker's main process sees. It never waits for the store."""

from __future__ import annotations

from ..core.host_api import Host
from ..core.messages import ENDED, Outcome
from ..jobs.attempts import Completion
from ..storage.current import current_store
from .notes import Ending
from .outages import watch


def report(host: Host, completion: Completion) -> None:
    watch(current_store(host)).tell(completion)


def report_unstarted(host: Host, job_id: str, outcome: Outcome) -> None:
    """Record that the host has given up a job, whichever attempt the record is at."""
    assert outcome.state in ENDED
    watch(current_store(host)).tell(Ending(job_id, outcome.state, outcome.failure_json, seen=True))


def report_revoked(host: Host, job_id: str) -> None:
    """Cancel a job in the store, where the host's own list of revoked jobs does not reach."""
    watch(current_store(host)).tell(Ending(job_id, "cancelled"))
