"""``QueueStore`` on SQLite. Each step has its twin in ``lua/``."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from ..core.messages import ENDED, Ticket
from ..jobs.sqlite.states import Jobs
from ..jobs.sqlite.store import SqliteSteps
from ..storage.sql import Queries
from .store import NEAREST, Ending, Taken, Wish

SQL = Queries(Path(__file__).parent / "queues.sql")


class SqliteQueues(SqliteSteps):
    def turn(self, ending: Ending | None, wish: Wish | None) -> tuple[bool, Taken | None]:
        with self._step() as jobs:
            counted = ending is not None and _end(jobs, ending)
            return counted, self._take(jobs, wish) if wish else None

    def abandoned(self, broker: str) -> bool:
        with self._step() as jobs:
            running = (job for job in jobs.all(SQL.nearest, NEAREST) if job.state == "running")
            return any(job.broker == broker and (job.expires or 0) - jobs.now <= job.lease / 2 for job in running)

    def _take(self, jobs: Jobs, wish: Wish) -> Taken | None:
        jobs.flush()
        head = min(_heads(jobs, wish), default=None)
        job = jobs.get(head[1]) if head else None
        if job is None:
            return None
        row, verdict = jobs.rows[job.id], None
        payload = row.payload or ""
        if not job.needs and job.task in wish.unlimited:
            verdict = jobs.start(job, wish.token)
        else:
            row.outbox, job.token = None, wish.token
            jobs.outbox.claim(job)
        ticket = Ticket(self._id, job.id, job.attempt, job.shape)
        return Taken(ticket, wish.token, job.task, job.route, payload, job.retried, verdict)


def _heads(jobs: Jobs, wish: Wish) -> Iterator[tuple[int, str]]:
    for queue in wish.queues:
        yield from jobs.step.execute(SQL.head, (f"{wish.broker}|{queue}",)).fetchall()
    if not wish.queues:
        route, end = wish.broker + "|", wish.broker + "}"  # the character after the bar
        while found := jobs.step.execute(SQL.next_head, (route, end)).fetchall():
            route = found[0][0]
            yield found[0][1:]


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
    return True
