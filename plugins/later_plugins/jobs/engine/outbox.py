"""The ways out of the store for a job with no room. ``lua/lib/outbox.lua`` describes the three lists."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Literal

from ..constants import MOST_BYTES, MOST_CLAIMED, MOST_DAMAGED, PRIORITY_RANK
from ..record import Job
from ..takings import ready_topic
from .records import Records

_LEAST_RANK = -(2**62)


class Outbox:
    """A step with ``claim`` (a broker) takes what it enqueues there itself, to publish at once."""

    def __init__(self, records: Records, claim: str | None) -> None:
        self._records, self._lists = records, records.tables.lists
        self._claim = claim
        self._claimed: list[Job] = []
        self._claimed_bytes = 0
        self._offered_on: set[str] = set()
        self.drafted: set[str] = set()
        """The jobs whose payloads the caller has already, so that their size is no burden on this step."""

    def describe(self, job: Job) -> dict[str, Any]:
        return vars(job) | {"attempt": job.attempt, "payload": self._records.text(job)}

    def listed(self, name: str, least: int = _LEAST_RANK, count: int = 1) -> Iterator[tuple[Job, int]]:
        """The first jobs in a list, with their ranks."""
        self._records.flush()
        for _ in range(MOST_DAMAGED):  # reading an unreadable record takes it out of the list
            rows = self._lists.first(name, least, count)
            found = [(job, rank) for job_id, rank in rows if (job := self._records.get(job_id))]
            if found or not rows:
                break
        return iter(found)

    def leave_to_host(self, job: Job) -> None:
        """Leave a job to its host. If nothing is heard of it for a lease, workers may take it from the store."""
        self._list(job, "published", self._records.now - job.priority * PRIORITY_RANK)

    def has_room(self) -> bool:
        return len(self._claimed) < MOST_CLAIMED and self._claimed_bytes < MOST_BYTES

    def claim(self, job: Job) -> None:
        job.published, job.in_broker = self._records.now, job.in_broker + 1
        self.leave_to_host(job)
        self._claimed.append(job)
        if job.id not in self.drafted:
            self._claimed_bytes += job.large or len(self._records.text(job))

    def offer(self, job: Job, number: int | None = None) -> None:
        """Workers sleep only when nothing is offered, so only the first job needs a notification."""
        if job.route not in self._offered_on and not self._lists.first(f"offered:{job.route}", _LEAST_RANK, 1):
            self._records.notify(ready_topic(job.route))
        self._offered_on.add(job.route)
        self._list(job, "offered", (number or self._records.next_number()) - job.priority * PRIORITY_RANK)

    def add(self, job: Job) -> None:
        """An attempt is published once at most. After that it waits in the store."""
        ours, pump = job.broker == self._claim, self._records.pump
        if job.took_place and job.place:  # in the broker it would go to the back each time that it is replaced
            self.offer(job, job.place)
        elif job.published or job.is_local:
            self.offer(job)
        elif ours and not pump and self.has_room():
            self.claim(job)
        else:
            self._list(job, "unpublished", self._records.next_number())
            if not (ours and pump):
                self._records.notify("pump")

    def note_progress(self, job: Job) -> None:
        self._lists.set_progress(job.route, job.priority, job.published, self._records.now)

    def next(self, route: str, idle: bool, lowest_priority: int | None) -> tuple[Job, int] | None:
        """The job with no room that a worker of the route should take next, and its rank among those of others."""
        if lost := self._lost(route, idle, lowest_priority):
            return lost, -lost.priority * PRIORITY_RANK
        return next(self.listed(f"offered:{route}"), None)

    def routes(self, start: str) -> list[str]:
        """Those that begin with ``start`` and have a job that is published or offered."""
        self._records.flush()
        return [
            name.removeprefix(kind) for kind in ("offered:", "published:") for name in self._lists.names(kind + start)
        ]

    def workers_of(self, route: str) -> int:
        return self._records.tables.workers.count(self._records.now, route)

    def workers(self, route: str) -> int:
        """A pump that runs alone stands in for the workers of every queue of its broker."""
        return self._records.tables.workers.count(self._records.now, route, route.partition("|")[0] + "|")

    def outgoing(self) -> list[dict[str, Any]]:
        return [self.describe(job) for job in self._claimed if job.state == "queued"]

    def _list(self, job: Job, name: Literal["unpublished", "published", "offered"], rank: int) -> None:
        job.list, self._records.rows[job.id].rank = name, rank
        self._records.save(job)

    def _lost(self, route: str, idle: bool, lowest_priority: int | None) -> Job | None:
        """The first published job that its broker seems to have lost. docs/guarantees.md gives the rule."""
        records, least = self._records, _LEAST_RANK
        while found := next(self.listed(f"published:{route}", least), None):
            job, (band, heard) = found[0], divmod(found[1], PRIORITY_RANK)
            if heard <= records.now - records.lease:
                newest, moved = self._lists.progress(route, job.priority) or (0, 0)
                stuck = max(heard, moved) <= records.now - 2 * records.lease
                if (
                    idle
                    or heard < newest
                    or (stuck and lowest_priority is not None and job.priority >= lowest_priority)
                ):
                    return job
            least = (band + 1) * PRIORITY_RANK
        return None
