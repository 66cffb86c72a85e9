"""How batches join a step: as the owners of their members and callbacks, and with work for the pumps."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ...core.records import to_json
from ...jobs.engine.hooks import Owner
from ...jobs.engine.states import Jobs
from ...jobs.record import Job
from . import sweeps
from .batches import Batches
from .tables import Tables


def join(jobs: Jobs, tables: Tables) -> Batches:
    batches = Batches(jobs, tables)
    jobs.owners.update(member=_Members(batches), callback=_Callbacks(batches))
    jobs.tickers.append(lambda _: sweeps.work(batches))
    jobs.at_commit.append(batches.flush)
    return batches


def _key(job: Job) -> str:
    return str((job.owner or {}).get("key") or job.id)


class _Members(Owner):
    def __init__(self, batches: Batches) -> None:
        self._batches = batches

    def ended(self, job: Job, value: str | None, failure: str | None) -> None:
        batches = self._batches
        for child in filter(None, map(batches.get, job.opened or ())):
            if child.open:
                child.excused = job.state == "succeeded"
                batches.close(child, "its block did not run to the end")
        if batch := batches.of(job):
            batches.count(batch, _key(job), job.state, value, failure, failure and to_json(batches.jobs.redraft(job)))

    def allows(self, job: Job) -> bool:
        own = batch = self._batches.of(job)
        while batch and not batch.stopped:
            batch = self._batches.parent_of(batch)
        # A parent stopped by max_failures does not stop a child that was retried since.
        return batch is None or (batch is not own and not batch.sweep)

    def reopen(self, job: Job, late: bool) -> bool:
        batch = self._batches.of(job)
        if batch is None or not self._batches.forget_failure(batch, _key(job)):
            return False
        # A late success lifts only the stop that its own failure caused, and never a cancel.
        if batch.sweep is None and (not late or batch.failed == batch.max_failures):
            batch.stopped = False
        return True

    def remembers(self, owner: Mapping[str, Any]) -> bool:
        return self._batches.get(owner["id"], owner["uid"]) is not None


class _Callbacks(Owner):
    def __init__(self, batches: Batches) -> None:
        self._batches = batches

    def ended(self, job: Job, value: str | None, failure: str | None) -> None:
        if batch := self._batches.of(job):
            batch.failed_callbacks.pop(_key(job), None)
            if job.state in ("failed", "expired"):
                batch.failed_callbacks[_key(job)] = True
                if batch.done:  # it may have read the results before it failed
                    batch.expires = max(batch.expires, self._batches.jobs.now + batch.keep_unread)
            self._batches.save(batch)
