"""The steps of ``JobStore`` on SQLite. Each has its twin, with its guarantee, in ``jobs/lua``."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from ...core.messages import ENDED, Outgoing, Ticket
from ...storage.sqlite import SqliteStore
from ..plugins import plugins
from ..record import Draft, Job, Stored, Success, Verdict, Worker, outgoing_of
from ..store import Reply, Rooms
from . import inbox
from .arrival import arrive
from .records import SCHEMA, SQL
from .states import MOST_LOSSES, Jobs, answers_to

T = TypeVar("T")


class SqliteSteps:
    """The base of every feature whose steps move jobs."""

    def __init__(self, store: SqliteStore) -> None:
        self._store = store
        self._id = store.id
        self._schemas = [SCHEMA, *(plugin.schema for plugin in plugins() if plugin.schema)]

    @contextmanager
    def _step(self, claim: str | None = None, pump: bool = False) -> Iterator[Jobs]:
        with self._store.step(*self._schemas) as step:
            inbox.file(step)
            jobs = Jobs(step, claim, pump)
            yield jobs
            jobs.commit()

    def _reply(self, jobs: Jobs, result: T) -> Reply[T]:
        return Reply(result, [outgoing_of(self._id, job) for job in jobs.outbox.outgoing()])


class SqliteJobs(SqliteSteps):
    def submit(self, draft: Draft, *, keep: bool = False, claim: str | None = None) -> Reply[dict[str, Any]]:
        if inbox.takes(draft):
            inbox.append(self._store, draft)
            return Reply({"id": draft["id"], "workers": 0}, [])
        with self._step(claim) as jobs:
            job = jobs.get(draft["id"])
            if job is None:
                key = draft.get("key")
                job = next(iter(jobs.all(SQL.key_holder, key)), None) if key else None
                if not (job and keep):
                    if job:
                        jobs.cancel(job)
                    if key:
                        jobs.step.execute(SQL.take_key, (key, draft["id"]))
                    job = jobs.launch(draft)
            return self._reply(jobs, {"id": job.id, "workers": jobs.outbox.workers(job.route)})

    def end(
        self, job_id: str, state: str, failure: str | None = None, *, seen: bool = False, claim: str | None = None
    ) -> Reply[bool]:
        with self._step(claim) as jobs:
            job = jobs.get(job_id)
            if job and job.state != "running" and job.state not in ENDED:
                jobs.finish(job, state, failure=failure, seen=seen)
            return self._reply(jobs, job is not None and job.state == state)

    def rerun(self, job_id: str, *, claim: str | None = None) -> Reply[bool]:
        with self._step(claim) as jobs:
            job = jobs.get(job_id)
            if job is None or job.state not in ("failed", "expired"):
                return self._reply(jobs, False)
            jobs.reopen(job)
            jobs.rerun(jobs.redraft(job))
            return self._reply(jobs, True)

    def read(self, job_id: str | None = None, *, key: str | None = None) -> Stored | None:
        with self._step() as jobs:
            job = jobs.get(job_id or jobs.step.value(SQL.key_holder, (key,)))
            return _stored(jobs, job, payloads=False) if job else None

    def scan(self, *, payloads: bool = False) -> Iterator[Stored]:
        cursor = 0
        while True:
            with self._step() as jobs:
                page = jobs.step.execute(SQL.page, (cursor,)).fetchall()
                found = [_stored(jobs, job, payloads) for _, job_id in page if (job := jobs.get(job_id))]
            if not page:
                return
            cursor = page[-1][0]
            yield from found

    def workers(self) -> list[Worker]:
        with self._store.step(SCHEMA, write=False) as step:
            rows = step.execute(SQL.workers, (step.now,)).fetchall()
        return [Worker(worker_id, name, json.loads(routes), expires) for worker_id, name, routes, expires in rows]

    def arrive(self, draft: Draft, *, ticketed: bool, redelivered: bool) -> Verdict:
        with self._step() as jobs:
            return arrive(jobs, draft, ticketed, redelivered)

    def start(self, ticket: Ticket, token: str, rooms: Rooms | None, after: Success | None = None) -> Verdict:
        with self._step() as jobs:
            if after and (last := jobs.get(after.id)) and answers_to(last, after.attempt, after.token, "succeeded"):
                jobs.finish(last, "succeeded", after.value, seen=True)
            job = jobs.get(ticket.id)
            if job is None or job.attempt < ticket.attempt:
                return Verdict("unknown", "")
            if job.attempt > ticket.attempt:
                return Verdict("drop", "superseded")
            if rooms:
                jobs.gate.declare(rooms, by_worker=True)
            return jobs.start(job, token)

    def finish(
        self,
        ticket: Ticket,
        token: str,
        state: str,
        *,
        value: str | None = None,
        failure: str | None = None,
        detail: str | None = None,
        resend_in: int | None = None,
        claim: str | None = None,
    ) -> Reply[bool]:
        with self._step(claim) as jobs:
            job = jobs.get(ticket.id)
            if job is None or not answers_to(job, ticket.attempt, token, state):
                return self._reply(jobs, False)
            if state == "returned" and failure:  # it killed its process, and the host would try for ever
                job.losses += 1
                state = "failed" if job.losses >= MOST_LOSSES else state
            if state in ENDED:
                jobs.finish(job, state, value, failure, seen=True)
            else:
                retrying = state == "retrying"
                jobs.gate.leave(job, "retrying" if retrying else None)
                job.attempt += retrying
                jobs.enqueue(job, detail, in_hand=True)
                job.retrying, job.resend = retrying, resend_in is not None
                jobs.rows[job.id].sent = jobs.now + (resend_in or 0)
            return self._reply(jobs, True)

    def postpone(
        self, job_id: str, token: str, delay: int, rooms: Sequence[str], *, most_times: int, most_wait: int
    ) -> Verdict:
        with self._step() as jobs:
            job = jobs.get(job_id)
            if job is None or job.state != "running" or job.token != token:
                return Verdict("park" if job and job.state == "waiting" else "drop", job.state if job else "")
            postponed = job.postponed or {"times": 0, "since": jobs.now}
            if postponed["times"] >= most_times or jobs.now + delay - postponed["since"] > most_wait:
                return Verdict("run", job.state)
            job.postponed, job.front = postponed | {"times": postponed["times"] + 1}, True
            jobs.gate.leave(job)
            if not jobs.gate.pause(job, rooms, jobs.now + delay):
                job.due = jobs.now + delay
            jobs.proceed(job, detail="told to wait")
            return Verdict("park", job.state)

    def renew(self, held: Sequence[tuple[str, str]]) -> None:
        with self._step() as jobs:
            for job_id, token in held:
                job = jobs.get(job_id)
                if job and job.state == "running" and job.token == token:
                    job.lease, job.expires = jobs.lease, jobs.now + jobs.lease
                    jobs.save(job)
                elif job and jobs.rows[job_id].sent is not None:
                    jobs.rows[job_id].sent, job.missed = jobs.now, False
                    jobs.save(job)

    def beat(self, worker: Worker, rooms: Rooms, *, leaving: bool = False) -> None:
        with self._step() as jobs:
            jobs.step.execute(SQL.forget_workers, (worker.id, jobs.now))
            if not leaving:
                jobs.gate.declare(rooms, by_worker=True, renew=True)
                for route in worker.routes:
                    jobs.step.execute(SQL.add_worker, (route, worker.id, worker.name, jobs.now + jobs.lease))
                    jobs.gate.welcome(route)

    def tick(self, broker: str, *, budget: int, sleep: int) -> Reply[int]:
        with self._step(broker, pump=True) as jobs:
            next_time = jobs.tick(budget)
            taken = jobs.all(SQL.outbox, broker, budget)
            for job in taken:
                jobs.rows[job.id].outbox = None
                jobs.outbox.claim(job)
            return self._reply(jobs, 0 if len(taken) == budget else max(next_time - jobs.now, 0))

    def confirm(self, ids: Sequence[str], *, retry_in: int | None = None) -> None:
        with self._store.step(SCHEMA) as step:
            again = None if retry_in is None else step.now + retry_in
            step.executemany(SQL.confirm, [(again, job_id) for job_id in ids])

    def overdue(self, route: str, *, budget: int) -> list[Outgoing]:
        with self._step() as jobs:
            found = jobs.all(SQL.overdue, route, jobs.now - jobs.lease, budget)
            for job in found:
                jobs.rows[job.id].sent = jobs.now
                jobs.save(job)
            confirmed = [job for job in found if jobs.rows[job.id].claimed is None]
            return [outgoing_of(self._id, jobs.outbox.describe(job, "")) for job in confirmed]

    def missing(self, tickets: Sequence[Ticket]) -> None:
        with self._step() as jobs:
            for ticket in tickets:
                job = jobs.get(ticket.id)
                if job is None or jobs.rows[job.id].sent is None or job.attempt != ticket.attempt:
                    continue
                if job.missed:
                    job.missed, job.retrying, job.copies = False, False, (job.copies or 0) + 1
                    jobs.outbox.add(job)
                else:
                    job.missed, jobs.rows[job.id].sent = True, jobs.now - jobs.lease // 2
                    jobs.save(job)


def _stored(jobs: Jobs, job: Job, payloads: bool) -> Stored:
    return Stored.load(vars(jobs.rows[job.id]) | {"record": vars(job)} | ({} if payloads else {"payload": None}))
