"""``QueueStore`` on SQLite. Each step has its twin in ``lua/``."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

from ..core.messages import ENDED, Ticket
from ..jobs.sqlite.states import Jobs
from ..jobs.sqlite.store import SqliteSteps
from ..storage.sql import Queries
from .store import NEAREST, NEWEST, SMALL, Ending, Taken, Wish

SQL = Queries(Path(__file__).parent / "queues.sql")


class SqliteQueues(SqliteSteps):
    def turn(self, endings: Sequence[Ending], wish: Wish | None) -> tuple[list[str], list[Taken]]:
        with self._step() as jobs:
            stale = [ending.id for ending in endings if not _end(jobs, ending)]
            return stale, list(self._take(jobs, wish)) if wish else []

    def held(self, token: str) -> list[str]:
        with self._step() as jobs:
            newest = jobs.all(SQL.newest, jobs.now, jobs.now + jobs.lease, NEWEST)
            return [job.id for job in newest if job.state == "running" and job.token == token]

    def abandoned(self, broker: str) -> bool:
        with self._step() as jobs:
            running = (job for job in jobs.all(SQL.nearest, NEAREST) if job.state == "running")
            return any(job.broker == broker and (job.expires or 0) - jobs.now <= job.lease / 2 for job in running)

    def _take(self, jobs: Jobs, wish: Wish) -> Iterator[Taken]:
        jobs.flush()
        for index, (_, job_id) in enumerate(sorted(_heads(jobs, wish))[: wish.most]):
            if (job := jobs.get(job_id)) is None:
                return
            row, verdict = jobs.rows[job.id], None
            payload = row.payload or ""
            quick = job.task in wish.quick and len(payload) <= SMALL
            quick = quick and not (job.needs or job.owner or job.deadline or job.losses)
            if index and not quick:
                return
            if not job.needs and job.task in wish.unlimited:
                verdict = jobs.start(job, wish.token)
            else:
                row.outbox, job.token = None, wish.token
                jobs.outbox.claim(job)
            ticket = Ticket(self._id, job.id, job.attempt, job.shape)
            yield Taken(ticket, wish.token, job.task, job.route, payload, job.retried, verdict)
            if not quick:
                return


def _heads(jobs: Jobs, wish: Wish) -> Iterator[tuple[int, str]]:
    """The place and id of the first jobs in each queue."""
    for route in {f"{wish.broker}|{queue}" for queue in wish.queues} or _offering(jobs, wish.broker):
        yield from jobs.step.execute(SQL.heads, (route, wish.most)).fetchall()


def _offering(jobs: Jobs, broker: str) -> Iterator[str]:
    route, end = broker + "|", broker + "}"  # the character after the bar
    while route := jobs.step.value(SQL.next_route, (route, end)):
        yield route


def _end(jobs: Jobs, ending: Ending) -> bool:
    job = jobs.get(ending.id)
    if job is None or job.token != ending.token:
        return False
    jobs.rows[job.id].claimed = None
    if ending.state in ENDED:
        jobs.finish(job, ending.state, ending.value, ending.failure, seen=True)
    elif ending.state == "lost":
        jobs.lose(job)
    else:
        retrying = ending.state == "retrying"
        jobs.gate.leave(job, "retrying" if retrying else None)
        if retrying:
            job.attempt, job.retried, job.losses = job.attempt + 1, job.retried + 1, 0
            job.due, job.place, job.front = jobs.now + ending.delay, None, False
        jobs.proceed(job, detail=ending.detail)
        if ending.state == "unbegun" and job.state == "queued":
            jobs.rows[job.id].outbox = jobs.outbox.rank(job, job.order)
    return True
