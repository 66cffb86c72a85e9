"""One attempt at a job: its start, and the ways in which it ends."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from ...core.messages import ENDED
from ..attempts import Completion, Verdict
from ..constants import FIRST_BACKOFF, LONGEST_BACKOFF, MOST_DOUBLINGS, MOST_LOSSES, NO_WAIT
from ..record import Job
from . import tally
from .states import Jobs, failure_json


def runs_under(job: Job, token: str) -> bool:
    return job.state == "running" and job.token == token


def start(jobs: Jobs, job: Job, token: str) -> None:
    """Start an attempt whose limits allow it, and charge them."""
    if job.needs:
        jobs.gate.start(job)
    jobs.move(job, "running")
    job.introduced = None if job.known_to_host else "rerun" if job.rerun else "new"
    job.known_to_host, job.rerun, job.held_by_host, job.lost_token, job.token = True, False, False, None, token
    lease(jobs, job)


def start_or_line_up(jobs: Jobs, job: Job, token: str, had_turn: bool = False, detail: str | None = None) -> None:
    """Start a job if its limits have the capacity. Unless it ``had_turn`` already, it passes nobody who waits."""
    if not job.needs or (jobs.gate.allows if had_turn else jobs.gate.is_open)(job):
        start(jobs, job, token)
    else:
        jobs.line_up(job, detail)


def lease(jobs: Jobs, job: Job) -> None:
    job.lease, job.lease_ends, job.graced = jobs.lease, jobs.now + jobs.lease, False
    jobs.save(job)


def unstart(jobs: Jobs, job: Job, quietly: bool = False) -> None:
    """Take back a start whose body has not begun. ``quietly``, if it is about to be made again."""
    tally.keep_start(job)
    if job.needs:
        jobs.gate.undo(job, quietly)
    row = jobs.rows[job.id]
    job.state, row.history = "queued", row.history[: row.history.rfind("\n", 0, -1) + 1]


def complete(jobs: Jobs, completion: Completion) -> bool:
    """Record how an attempt ended, unless the job has moved on. Returns whether it counted."""
    job, state = jobs.get(completion.id), completion.state
    if job is None:
        return False
    if job.state == "running":
        if job.token != completion.token:
            return False
        if completion.unstarted:
            unstart(jobs, job)
    elif state == "announced":
        if job.unannounced and job.attempt == completion.attempt:
            jobs.announce(job)
        return True
    elif job.lost_token == completion.token and job.state == "failed" and completion.next is not None:
        job.unannounced = True  # its host now shows a retry that will not come
        jobs.outbox.offer(job)
        return False
    elif job.lost_token == completion.token and _mends_a_loss(job, completion):
        job.lost_token = None  # its worker was alive after all
        if job.state in ENDED:
            jobs.reopen(job, late=True)
    elif not (state in ENDED and (job.state, job.attempt) == ("queued", completion.attempt) and not job.lost_token):
        return False  # but a host can end a job that it never started
    if state in ENDED:
        jobs.finish(job, state, completion.value, completion.failure, seen=not completion.unseen)
    elif state == "lost" or (state == "returned" and completion.failure):
        lose(jobs, job, completion.failure, completion.detail)
    elif state == "retrying":
        _retry(jobs, job, completion)
    elif state == "parked":
        _park_for_turn(jobs, job, completion.next or {})
    else:
        job.redelivered = job.redelivered or (state == "returned" and not completion.unstarted)
        if completion.unstarted:
            _introduce_again(job)
        jobs.release(job)
        job.set_aside = job.set_aside or state == "unknown_task"  # only now, since it is part of its lane's name
        jobs.proceed(job, completion.detail)
    return True


def lose(jobs: Jobs, job: Job, failure: str | None = None, detail: str | None = None) -> None:
    """Its worker is gone, or its process died of ``failure``."""
    job.losses, job.short_retention = job.losses + 1, False  # its broker may deliver it again, much later
    job.redelivered = True
    if not failure:
        _introduce_again(job)
    if (job.redelivers or failure) and job.losses < MOST_LOSSES:
        jobs.release(job)
        jobs.proceed(job, detail or "its worker was lost")
    else:
        times = f", {job.losses} times" if job.losses > 1 else ""
        lost = failure_json("Lost", f"its worker died or stalled while it ran{times}")
        jobs.finish(job, "failed", failure=failure or lost)


def postpone(
    jobs: Jobs,
    job_id: str,
    token: str,
    delay: int,
    rooms: Sequence[str],
    most_times: int,
    most_wait: int,
    guessed: bool,
) -> Verdict:
    """End an attempt that was told to wait, without spending a retry, unless it has waited enough."""
    job = jobs.get(job_id)
    if job is None or not runs_under(job, token):
        return Verdict("drop", job.state if job else "")
    tally.count_in_rooms(jobs, "refused", rooms)
    postponed = job.postponed or {"times": 0, "since": jobs.now}
    if delay < NO_WAIT:
        delay, guessed = min(FIRST_BACKOFF << min(postponed["times"], MOST_DOUBLINGS), LONGEST_BACKOFF), True
    if postponed["times"] >= most_times or jobs.now + delay - postponed["since"] > most_wait:
        return Verdict("run", job.state)
    job.postponed, job.front = postponed | {"times": postponed["times"] + 1}, True
    if not (job.needs and jobs.gate.pause(job, rooms, jobs.now + delay, guessed)):
        job.due = jobs.now + delay
    jobs.release(job)
    job.state = "queued"  # if it ends here, its host has seen no outcome
    jobs.proceed(job, "told to wait")
    return jobs.drop_verdict(job) if job.state in ENDED else jobs.verdict(job)


def _introduce_again(job: Job) -> None:
    """Its worker may never have got it, and a host that has no trace of a known job takes it for deleted."""
    if job.introduced:
        job.known_to_host, job.rerun = False, job.introduced == "rerun"


def _retry(jobs: Jobs, job: Job, completion: Completion) -> None:
    jobs.release(job, "retrying")
    job.attempt, job.retried, job.published = job.attempt + 1, job.retried + 1, 0
    jobs.replace_message(job, completion.next or {}, newer=True)
    if completion.next is not None:
        jobs.proceed(job, completion.detail)
        return
    job.needs, job.rooms_digest, job.held_by_host = None, None, True  # it meets its rooms when it arrives again
    jobs.move(job, "queued", completion.detail)
    jobs.outbox.leave_to_host(job)


def _park_for_turn(jobs: Jobs, job: Job, wanted: Mapping[str, Any]) -> None:
    """It waits for its own rooms and the turn together. In a limit that it needs anyway, it only keeps its place."""
    jobs.release(job)
    own = [need for need in job.needs or () if not need.get("entered")]
    added = [dict(need) for need in wanted["needs"] if all(need["limit"] != other["limit"] for other in own)]
    job.needs, job.turns, job.state = own + added, dict(wanted["turns"]), "queued"
    jobs.proceed(job, "waits for a turn")


def _mends_a_loss(job: Job, completion: Completion) -> bool:
    if completion.state == "returned":
        return completion.unstarted and job.state == "failed"
    return completion.state == "succeeded" and job.state != "cancelled"
