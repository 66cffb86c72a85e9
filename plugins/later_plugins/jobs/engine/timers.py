"""What happens to jobs as time passes: they fall due, miss deadlines, lose their leases and are deleted."""

from __future__ import annotations

from ...core.messages import ENDED
from ..record import NEVER, Job
from . import attempts
from .records import timer_of
from .states import Jobs


def do_due(jobs: Jobs, budget: int) -> int:
    """Do a bounded share of whatever is due, and return when there is more."""
    jobs.flush()
    ticked = jobs.meta.get("ticked") or 0
    if jobs.now - ticked > jobs.lease / 2:
        jobs.meta.set("resumed", jobs.now)
    if jobs.now - ticked > jobs.lease / 8:  # seldom, since a write costs an idle pump an fsync
        jobs.meta.set("ticked", jobs.now)

    for job in sorted(jobs.all(jobs.tables.jobs.due(jobs.now, budget)), key=lambda job: (job.due or 0, job.order)):
        if jobs.over_byte_limit:
            break
        if job.state in ENDED or timer_of(job) > jobs.now:
            continue  # an earlier job's step has moved it on
        if job.state == "running":
            _expire_lease(jobs, job)
        elif not jobs.expire_if_late(job):
            jobs.proceed(job)

    jobs.join_plugins()
    times = [jobs.now if _delete_expired(jobs, budget) else NEVER, *(ticker(budget) for ticker in jobs.tickers)]
    jobs.flush()
    jobs.tables.lists.tidy_progress()
    return int(min(*times, jobs.tables.jobs.next_due() or NEVER))


def _delete_expired(jobs: Jobs, budget: int) -> bool:
    """Delete some of the records that have expired, and return whether there may be more."""
    expired = jobs.tables.jobs.expired(jobs.now, budget)
    for job_id in expired:
        if jobs.over_byte_limit:
            return True
        jobs.get(job_id)  # which deletes it
    return len(expired) == budget


def _expire_lease(jobs: Jobs, job: Job) -> None:
    # After an outage, or a freeze of every worker, live workers get half a lease to renew theirs. They get it
    # once, or else workers that each live for less than that would never find anyone dead.
    grace = (jobs.meta.get("resumed") or 0) + job.lease // 2
    if jobs.now < grace and not job.graced:
        job.lease_ends, job.graced = grace, True
        jobs.save(job)
    else:
        job.lost_token = job.token
        attempts.lose(jobs, job)
