"""The short steps of ``JobStore``. The others are in ``arrival.py``, ``taking.py`` and ``attempts.py``.

A step changes only what it reaches through ``jobs``, and never its arguments, so a store may roll it back and run it
again. Each has its twin, with its guarantee, in ``jobs/redis/lua``.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ...core.messages import ENDED, Ticket
from ..constants import NEAREST
from ..record import NEVER, Draft, Job, Stored
from ..replies import Rooms
from ..takings import Worker
from . import attempts, keys, timers
from .states import Jobs


def submit(jobs: Jobs, draft: Draft, keep: bool | str) -> dict[str, Any]:
    job, jobs.outbox.drafted = jobs.get(draft["id"]), {draft["id"]}
    if job is None and (key := draft.get("key")):
        holder, draft = jobs.holder_of(key), dict(draft)
        if holder and keys.keeps_key(jobs, holder, keep):
            job = holder
        else:
            if holder:
                keys.replace(jobs, holder, draft)
            if "max_wait" in draft:
                keys.limit_wait(jobs, draft, draft.pop("max_wait"))
            draft.pop("must_publish", None)
            jobs.tables.keys.take(key, draft["id"])
    if job is None and draft.get("state") == "cancelled":
        jobs.finish(job := jobs.create(draft), "cancelled")
    job = job or jobs.launch(draft)
    return {"id": job.id, "workers": jobs.outbox.workers(job.route)}


def end(jobs: Jobs, job_id: str, state: str, failure: str | None, seen: bool) -> bool:
    job = jobs.get(job_id)
    if job and job.state in ENDED:
        if seen and job.unannounced:
            jobs.announce(job)
    elif job and job.state != "running":
        jobs.finish(job, state, failure=failure, seen=seen)
    return job is not None and job.state == state


def rerun(jobs: Jobs, job_id: str) -> bool:
    job = jobs.get(job_id)
    if job is None or job.state not in ("failed", "expired"):
        return False
    jobs.reopen(job)
    jobs.rerun(jobs.redraft(job))
    return True


def read(jobs: Jobs, job_id: str | None, key: str | None) -> Stored | None:
    job = jobs.get(job_id) if job_id else jobs.holder_of(key)
    return _stored(jobs, job, payloads=False) if job else None


def scan(jobs: Jobs, cursor: int, payloads: bool) -> tuple[list[Stored], int | None]:
    """Some records, and the cursor to go on from, or ``None`` at the end."""
    page, found = jobs.tables.jobs.page(cursor), []
    for position, job_id in page:
        if jobs.over_byte_limit:
            break
        cursor = position
        if job := jobs.get(job_id):
            found.append(_stored(jobs, job, payloads))
    return found, cursor if page else None


def renew(jobs: Jobs, held: Sequence[tuple[str, str]]) -> None:
    for job_id, token in held:
        if (job := jobs.get(job_id)) and attempts.runs_under(job, token):
            attempts.lease(jobs, job)


def held(jobs: Jobs, token: str) -> str | None:
    return next((job.id for job in jobs.all(jobs.tables.jobs.taken(token))), None)


def abandoned(jobs: Jobs, broker: str) -> bool:
    running = (job for job in jobs.all(jobs.tables.jobs.due(NEVER, NEAREST)) if job.state == "running")
    return any(job.broker == broker and (job.lease_ends or 0) - jobs.now <= job.lease / 2 for job in running)


def beat(jobs: Jobs, worker: Worker, rooms: Rooms, leaving: bool) -> None:
    jobs.tables.workers.forget(worker.id, jobs.now)
    if not leaving:
        jobs.gate.declare(rooms, by_worker=True, renew=True)
        jobs.tables.workers.add(worker, jobs.now + jobs.lease)


def tick(jobs: Jobs, broker: str, budget: int) -> int:
    next_time = timers.do_due(jobs, budget)
    for number, (job, _) in enumerate(jobs.outbox.listed(f"unpublished:{broker}", count=budget + 1)):
        if number == budget or not jobs.outbox.has_room():
            return 0
        jobs.outbox.claim(job)
    return max(next_time - jobs.now, 0)


def confirm(jobs: Jobs, kept: Sequence[Ticket], refused: Sequence[Ticket]) -> None:
    for ticket, is_kept in [*((one, True) for one in kept), *((one, False) for one in refused)]:
        job = jobs.get(ticket.id)
        if job is None or (job.attempt, job.state, job.list) != (ticket.attempt, "queued", "published"):
            continue
        if is_kept:
            job.known_to_host, job.rerun = True, False
            jobs.leave_broker(job)
        else:
            jobs.outbox.offer(job)


def _stored(jobs: Jobs, job: Job, payloads: bool) -> Stored:
    row, payload = jobs.rows[job.id], jobs.text(job) if payloads else ""
    jobs.handled += len(row.value or "") + len(payload)
    return Stored.load(vars(row) | {"record": vars(job), "payload": payload or None})
