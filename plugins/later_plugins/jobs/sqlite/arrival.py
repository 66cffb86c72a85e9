"""A message has reached a worker: let it through, park it, or drop it as a copy."""

from __future__ import annotations

from ...core.messages import ENDED
from ..record import NEVER, Draft, Job, Verdict
from .records import to_json
from .states import Jobs


def arrive(jobs: Jobs, draft: Draft, ticketed: bool, redelivered: bool) -> Verdict:
    job = jobs.get(draft["id"])
    jobs.gate.declare(draft.get("rooms"), by_worker=True)
    if job and job.arrival == draft["arrival"]:  # the first reply was lost
        return _verdict(job)

    if job and not ticketed and not (redelivered and job.digest == draft.get("digest")):
        if job.state not in ENDED:
            return Verdict("taken", job.state)
        job = None

    if job is None:
        job = jobs.create(draft)
    elif draft["attempt"] < job.attempt:
        return Verdict("drop", "superseded")
    elif draft["attempt"] > job.attempt or job.retrying:
        _replace_message(jobs, job, draft, newer=True)
    elif job.state != "queued":
        return Verdict("drop", job.state)
    elif job.shape == draft.get("shape") and "due" not in draft:
        return _verdict(job)
    else:
        _replace_message(jobs, job, draft, newer=False)

    job.adopted = False  # the worker holds the message, so an end here needs no notice
    jobs.proceed(job, in_hand=True)
    job.adopted = True
    return _verdict(job)


def _verdict(job: Job) -> Verdict:
    return Verdict("run" if job.state == "queued" else "drop" if job.state in ENDED else "park", job.state)


def _replace_message(jobs: Jobs, job: Job, draft: Draft, newer: bool) -> None:
    row = jobs.rows[job.id]
    if job.state in ENDED:
        jobs.reopen(job)
    elif newer and row.first is None:
        row.first = to_json({"task": job.task, "route": job.route, "payload": row.payload})
    jobs.gate.leave(job, "retrying" if job.state == "running" else None)
    row.sent = row.outbox = None
    if newer:
        job.place, job.front, job.rerun = None, False, False
    for name in ("attempt", "task", "route", "needs", "shape", "due", "arrival"):
        setattr(job, name, draft.get(name))
    job.redelivers = draft.get("redelivers", False)
    if "deadline" in draft:
        job.deadline = min(job.deadline or NEVER, draft["deadline"])
    row.payload = draft["payload"] or row.payload
