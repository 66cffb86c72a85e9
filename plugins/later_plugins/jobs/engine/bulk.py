"""One change, made to several jobs in one step."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from . import steps
from .states import Jobs


def cancel(jobs: Jobs, job_id: str) -> bool:
    return steps.end(jobs, job_id, "cancelled", None, False)


def change_each(
    jobs: Jobs, change: Callable[[Jobs, str], bool], ids: Sequence[str], states: Sequence[str]
) -> list[int]:
    """Gives how many of the jobs it came to, and how many it changed."""
    seen = changed = 0
    for job_id in ids:
        seen += 1
        if (job := jobs.get(job_id)) and job.state in states:
            changed += change(jobs, job_id)
        if jobs.over_byte_limit:
            break
    return [seen, changed]
