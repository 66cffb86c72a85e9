"""The steps of ``JobStore`` on SQLite. Each has its twin, with its guarantee, in ``jobs/redis/lua``."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from ...core.messages import ENDED, Ticket
from ...storage.sqlite import SqliteStore
from ..attempts import Completion, Verdict
from ..engine import arrival, taking
from ..engine.states import Jobs
from ..plugins import plugins
from ..record import NEVER, Draft, Job, Stored, outgoing_of
from ..store import NEAREST, Reply, Rooms, take_in_steps
from ..takings import TakeRequest, Takings, Worker
from .records import SCHEMA, SQL

T = TypeVar("T")

_NO_WAIT = 10
_FIRST_BACKOFF = 250
_LONGEST_BACKOFF = 60_000


class SqliteSteps:
    """The base of every feature whose steps move jobs."""

    def __init__(self, store: SqliteStore) -> None:
        self._store = store
        self._id = store.id
        self._schemas = [SCHEMA, *(plugin.schema for plugin in plugins() if plugin.schema)]

    @contextmanager
    def _step(self, claim: str | None = None, pump: bool = False) -> Iterator[Jobs]:
        with self._store.step(*self._schemas) as step:
            jobs = Jobs(step, claim, pump)
            yield jobs
            jobs.commit()

    def _reply(self, jobs: Jobs, result: T) -> Reply[T]:
        return Reply(result, [outgoing_of(self._id, job) for job in jobs.outbox.outgoing()])


class SqliteJobs(SqliteSteps):
    def submit(self, draft: Draft, *, keep: bool = False, claim: str | None = None) -> Reply[dict[str, Any]]:
        with self._step(claim) as jobs:
            job, jobs.outbox.drafted = jobs.get(draft["id"]), {draft["id"]}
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
            if job and job.state in ENDED:
                if seen and job.unannounced:
                    jobs.announce(job)
            elif job and job.state != "running":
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
                page, found = jobs.step.execute(SQL.page, (cursor,)).fetchall(), []
                for rowid, job_id in page:
                    if jobs.heavy:
                        break
                    cursor = rowid
                    if job := jobs.get(job_id):
                        found.append(_stored(jobs, job, payloads))
            if not page:
                return
            yield from found

    def workers(self) -> list[Worker]:
        with self._store.step(SCHEMA, write=False) as step:
            rows = step.execute(SQL.workers, (step.now,)).fetchall()
        return [Worker(worker_id, name, json.loads(routes), expires) for worker_id, name, routes, expires in rows]

    def arrive(self, draft: Draft, *, ticketed: bool, redelivered: bool, slot_is_free: bool) -> Verdict:
        with self._step() as jobs:
            return arrival.arrive(jobs, draft, ticketed, redelivered, slot_is_free)

    def start(
        self, ticket: Ticket, token: str, placement: Mapping[str, Any] | None = None, *, again: bool = False
    ) -> Verdict:
        with self._step() as jobs:
            return arrival.start(jobs, ticket, token, placement, again)

    def take(self, request: TakeRequest, completions: Sequence[Completion] = ()) -> Takings:
        return take_in_steps(self._take, request, completions)

    def _take(self, request: TakeRequest, completions: Sequence[Completion]) -> tuple[Takings, int]:
        with self._step() as jobs:
            takings = Takings([], [])
            for number, completion in enumerate(completions):
                if jobs.heavy:
                    return takings, len(completions) - number
                if not jobs.complete(completion):
                    takings.stale.append(completion.id)
            if request.count:
                taking.Taking(jobs, self._id, request, takings).run()
            return takings, 0

    def finish(self, completion: Completion, *, claim: str | None = None) -> Reply[bool]:
        with self._step(claim) as jobs:
            return self._reply(jobs, jobs.complete(completion))

    def postpone(
        self, job_id: str, token: str, delay: int, rooms: Sequence[str], *, most_times: int, most_wait: int
    ) -> Verdict:
        with self._step() as jobs:
            job = jobs.get(job_id)
            if job is None or job.state != "running" or job.token != token:
                return Verdict("drop", job.state if job else "")
            postponed = job.postponed or {"times": 0, "since": jobs.now}
            if delay < _NO_WAIT:
                delay = min(_FIRST_BACKOFF << min(postponed["times"], 20), _LONGEST_BACKOFF)
            if postponed["times"] >= most_times or jobs.now + delay - postponed["since"] > most_wait:
                return Verdict("run", job.state)
            job.postponed, job.front = postponed | {"times": postponed["times"] + 1}, True
            if job.needs:
                jobs.gate.leave(job)
            if not (job.needs and jobs.gate.pause(job, rooms, jobs.now + delay)):
                job.due = jobs.now + delay
            job.state = "queued"  # if it ends here, its host has seen no outcome
            jobs.proceed(job, "told to wait")
            return jobs.turn_away(job) if job.state in ENDED else jobs.verdict(job)

    def renew(self, held: Sequence[tuple[str, str]]) -> None:
        with self._step() as jobs:
            for job_id, token in held:
                job = jobs.get(job_id)
                if job and job.state == "running" and job.token == token:
                    job.lease, job.lease_ends, job.graced = jobs.lease, jobs.now + jobs.lease, False
                    jobs.save(job)

    def held(self, token: str) -> str | None:
        with self._step() as jobs:
            return next((job.id for job in jobs.all(SQL.taken, token)), None)

    def abandoned(self, broker: str) -> bool:
        with self._step() as jobs:
            running = (job for job in jobs.all(SQL.due, NEVER, NEAREST) if job.state == "running")
            return any(job.broker == broker and (job.lease_ends or 0) - jobs.now <= job.lease / 2 for job in running)

    def beat(self, worker: Worker, rooms: Rooms, *, leaving: bool = False) -> None:
        with self._step() as jobs:
            jobs.step.execute(SQL.forget_workers, (worker.id, jobs.now))
            if not leaving:
                jobs.gate.declare(rooms, by_worker=True, renew=True)
                for route in worker.routes:
                    jobs.step.execute(SQL.add_worker, (route, worker.id, worker.name, jobs.now + jobs.lease))

    def tick(self, broker: str, *, budget: int, sleep: int) -> Reply[int]:
        with self._step(broker, pump=True) as jobs:
            next_time = jobs.tick(budget)
            listed = jobs.outbox.listed(f"unpublished:{broker}", count=budget + 1)
            for number, (job, _) in enumerate(listed):
                if number == budget or not jobs.outbox.has_room():
                    return self._reply(jobs, 0)
                jobs.outbox.claim(job)
            return self._reply(jobs, max(next_time - jobs.now, 0))

    def confirm(self, *, kept: Sequence[Ticket] = (), refused: Sequence[Ticket] = ()) -> None:
        with self._step() as jobs:
            for ticket, is_kept in [*((one, True) for one in kept), *((one, False) for one in refused)]:
                job = jobs.get(ticket.id)
                if job is None or (job.attempt, job.state, job.list) != (ticket.attempt, "queued", "published"):
                    continue
                if is_kept:
                    job.known_to_host, job.rerun = True, False
                    jobs.leave_broker(job)
                else:
                    jobs.outbox.offer(job)

    def unserved(self, broker: str) -> list[str]:
        with self._step() as jobs:
            return taking.unserved(jobs, broker)


def _stored(jobs: Jobs, job: Job, payloads: bool) -> Stored:
    row, payload = jobs.rows[job.id], jobs.text(job) if payloads else ""
    jobs.handled += len(row.value or "") + len(payload)
    return Stored.load(vars(row) | {"record": vars(job), "payload": payload or None})
