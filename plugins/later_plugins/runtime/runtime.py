"""A worker's host and store, which every stage of a job's way through that worker is handed."""

from __future__ import annotations

from ..core.host_api import Host
from ..core.messages import ENDED, Outcome
from ..core.settings import Settings, settings
from ..jobs.attempts import Completion
from ..storage.base import Store
from ..storage.current import current_store
from .outages import StoreLink, store_link
from .reports import Ending


class WorkerRuntime:
    """It is made as a worker starts, and a forked child goes on using it. Its reports never wait for the store."""

    def __init__(self, host: Host) -> None:
        self.host = host
        self._found: tuple[Settings, Store] | None = None

    @property
    def store(self) -> Store:
        """Found at first use, since a worker may start with none, and again only after ``configure``.

        An RQ worker imports a job's module, and any ``configure`` in it, when it first meets the job.
        """
        now, found = settings(), self._found
        if found is None or found[0] is not now:
            found = self._found = now, current_store(self.host)
        return found[1]

    @property
    def link(self) -> StoreLink:
        """The way to the store for steps that must not wait through an outage."""
        return store_link(self.store)

    def report(self, completion: Completion) -> None:
        self.link.tell(completion)

    def report_unstarted(self, job_id: str, outcome: Outcome, *, seen: bool = True) -> None:
        """End a job, whichever attempt its record is at. Unless the host has ``seen`` that, it will be told."""
        assert outcome.state in ENDED
        self.link.tell(Ending(job_id, outcome.state, outcome.failure_json, seen=seen))

    def report_revoked(self, job_id: str) -> None:
        """Cancel a job in the store, where the host's own list of revoked jobs does not reach."""
        self.link.tell(Ending(job_id, "cancelled"))
