"""The way out to the broker."""

from __future__ import annotations

from typing import Any

from ...core.durations import HOUR
from ..record import HERE, READY, Job
from .records import SQL, Records

_MOST_CLAIMED = 500
RANK = 10**13


class Outbox:
    """A step with ``claim`` (a broker) takes what it enqueues there itself, to publish at once."""

    def __init__(self, records: Records, claim: str | None) -> None:
        self._records = records
        self._claim = claim
        self._pump = records.pump
        self._claimed: list[Job] = []

    @staticmethod
    def describe(job: Job, payload: str) -> dict[str, Any]:
        return vars(job) | {
            "attempt": job.attempt,
            "permitted": job.permit,
            "retrying": job.retrying and not job.resend,
            "payload": payload,
        }

    @staticmethod
    def rank(job: Job, number: int) -> int:
        return number - job.priority * RANK

    @staticmethod
    def wants(job: Job) -> bool:
        return job.notice or (job.state == "queued" and not job.retrying)

    def watch(self, job: Job) -> None:
        """Start the watch on a job in the broker or in a worker's hands. Each further copy waits twice as long."""
        records = self._records
        job.published = records.now
        records.rows[job.id].sent = records.now + min(records.lease * (2 ** min(job.copies or 0, 20) - 1), HOUR)
        records.save(job)

    def claim(self, job: Job) -> None:
        self._records.rows[job.id].claimed = self._records.now + self._records.lease
        self._records.save(job)
        if job.state == "queued":
            self.watch(job)
        self._claimed.append(job)

    def add(self, job: Job) -> None:
        if job.pulled:
            self._offer(job)
            return
        ours = job.broker == self._claim
        if ours and not self._pump and len(self._claimed) < _MOST_CLAIMED:
            self.claim(job)
            return
        if job.route != str(HERE):  # whose caller waits in place, listening as a pump does
            row = self._records.rows[job.id]
            row.sent, row.outbox = None, self._records.next_number()
            self._records.save(job)
        if not (ours and self._pump):
            self._records.step.ring("pump")

    def _offer(self, job: Job) -> None:
        """Line a job up for workers to take. They sleep only on empty queues, so only the first needs a ring."""
        records = self._records
        row = records.rows[job.id]
        if not records.step.value(SQL.offering, (job.route,)):
            records.step.ring(READY)
        if row.outbox is None:
            row.sent, row.outbox = None, self.rank(job, records.next_number())
        records.save(job)

    def workers(self, route: str) -> int:
        now, every_queue = self._records.now, route.partition("|")[0] + "|"
        return int(self._records.step.value(SQL.count_workers, (route, now, every_queue, now)))

    def outgoing(self) -> list[dict[str, Any]]:
        rows = self._records.rows
        return [self.describe(job, rows[job.id].payload or "") for job in self._claimed if self.wants(job)]
