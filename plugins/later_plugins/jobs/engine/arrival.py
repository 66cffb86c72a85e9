"""What becomes of a message that has reached a worker. The twins are ``lua/arrive.lua`` and ``lua/start.lua``."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ...core.messages import ENDED, Ticket
from ..attempts import Verdict
from ..record import Draft
from . import attempts
from .states import Jobs


def arrive(jobs: Jobs, draft: Draft, ticketed: bool, redelivered: bool, slot_is_free: bool) -> Verdict:
    job, token = jobs.get(draft["id"]), draft["arrival"]
    if "rooms" in draft:
        jobs.gate.declare(draft["rooms"], by_worker=True)
    if job and job.arrival == token:  # the first reply was lost
        moved_on = job.state in ENDED or (job.state == "running" and job.token != token)
        return jobs.drop_verdict(job) if moved_on else jobs.verdict(job)
    if job and not ticketed and not (redelivered and job.message_digest == draft.get("message_digest")):
        if job.state not in ENDED:
            return Verdict("id_in_use", job.state)
        job = None

    if job is None:
        job = jobs.create(draft)
    else:
        if not (newer := draft["attempt"] > job.attempt):
            jobs.leave_broker(job)
            if draft["attempt"] < job.attempt or job.state != "queued":
                return jobs.drop_verdict(job)
        if job.state in ENDED:
            jobs.reopen(job)
        jobs.release(job, "retrying" if job.state == "running" else None)
        if job.state == "running":
            job.state = "queued"
        jobs.replace_message(job, draft, newer)
        job.attempt, job.arrival = draft["attempt"], token
    job.known_to_host, job.published = True, jobs.now

    if jobs.keep_back(job):
        return jobs.drop_verdict(job) if job.state in ENDED else jobs.verdict(job)
    if slot_is_free:
        attempts.start_or_line_up(jobs, job, token)
    else:
        jobs.line_up(job)
    return jobs.verdict(job)


def start(jobs: Jobs, ticket: Ticket, token: str, placement: Mapping[str, Any] | None, again: bool) -> Verdict:
    job = jobs.get(ticket.id)
    if job is None or job.attempt < ticket.attempt:
        return Verdict("unknown", "")
    same_rooms = placement is None or placement.get("rooms_digest") == job.rooms_digest

    if attempts.runs_under(job, token):
        attempts.unstart(jobs, job, quietly=same_rooms)
    elif again:
        return jobs.drop_verdict(job)
    else:
        jobs.leave_broker(job)
        if job.attempt > ticket.attempt or job.state != "queued":
            return jobs.drop_verdict(job)
        if job.list == "published" and job.published and not job.held_by_host:
            jobs.outbox.note_progress(job)

    if placement and "rooms" in placement:
        jobs.gate.declare(placement["rooms"], by_worker=True)
    if not same_rooms:
        jobs.place(job, placement or {})
    if jobs.end_if_cannot_start(job):
        return jobs.drop_verdict(job)
    attempts.start_or_line_up(jobs, job, token, had_turn=same_rooms, detail="sent back" if same_rooms else None)
    return jobs.verdict(job)
