"""Jobs that are sent under a key: debounces and unique jobs. The twin is ``lua/submit.lua``."""

from __future__ import annotations

from ...core.messages import ENDED
from ..constants import PRIORITY_RANK
from ..record import Draft, Job
from .states import Jobs


def keeps_key(jobs: Jobs, holder: Job, keep: bool | str) -> bool:
    """Whether a new job yields to the one that holds its key."""
    if keep != "unfinished":
        return bool(keep)
    return holder.state == "running" or not (holder.state in ENDED or jobs.expire_if_late(holder))


def replace(jobs: Jobs, holder: Job, draft: Draft) -> None:
    """Cancel a job that waits, and give ``draft`` its place in line and the time of the first change."""
    if holder.state == "running" or holder.state in ENDED:
        return
    if not (holder.attempt or holder.postponed or holder.redelivered):  # or else it has started, which ends a round
        draft["first_change"] = holder.first_change or holder.created
    if (place := _place_of(jobs, holder)) and not draft.get("must_publish"):
        draft["place"], draft["took_place"] = place, True
    jobs.cancel(holder, replaced=True)


def limit_wait(jobs: Jobs, draft: Draft, max_wait: int) -> None:
    latest = max(draft.get("first_change", jobs.now) + max_wait, jobs.now)
    if draft.get("due", jobs.now + draft.get("delay", 0)) > latest:
        draft["due"] = latest


def _place_of(jobs: Jobs, job: Job) -> int | None:
    """Places in rooms and ranks in lists are drawn from one sequence, so either stands for the other."""
    if job.place or job.state != "queued" or job.held_by_host:
        return job.place
    if job.list == "offered":
        return (jobs.rows[job.id].rank or 0) + job.priority * PRIORITY_RANK
    return job.order
