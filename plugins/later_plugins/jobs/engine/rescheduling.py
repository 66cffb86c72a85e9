"""Gives a job that has not started another due time. The twin is ``lua/reschedule.lua``."""

from __future__ import annotations

from collections.abc import Mapping

from ...core.messages import ENDED
from .states import Jobs


def reschedule(jobs: Jobs, job_id: str, times: Mapping[str, int]) -> str:
    job = jobs.get(job_id)
    if job is None or job.state == "running" or job.state in ENDED or jobs.expire_if_late(job):
        return "too_late"
    if job.held_by_host and job.state != "scheduled":
        return "too_late"
    due = max(times.get("due", jobs.now + times.get("delay", 0)), jobs.now)
    within = None if "deadline" in times else times.get("lifetime", job.start_within)
    deadline = due + within if within else times.get("deadline", job.deadline)
    if deadline is not None and deadline <= due:
        return "past_deadline"
    job.due, job.deadline, job.start_within = due, deadline, within
    jobs.save(job)
    if job.state == "scheduled" or due > jobs.now:
        jobs.release(job)
        job.front = False
        jobs.proceed(job, "rescheduled")
    return "moved"
