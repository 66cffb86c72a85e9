"""``later retry``"""

from __future__ import annotations

import click

from ..api import FoundJobs, JobHandle
from ..jobs.queries import DEAD, Filter
from .changing import change_all, change_each, choosing_jobs
from .options import store_options

_RULE = "only a failed or expired job can be retried"


@click.command("retry")
@choosing_jobs
@store_options()
def command(ids: tuple[str, ...], where: Filter | None, yes: bool) -> None:
    """Run failed or expired jobs again, with all their retries."""
    if where:
        change_all(where.within(DEAD), FoundJobs.retry, "Retry", "Retrying", _RULE, yes)
    else:
        change_each(ids, JobHandle.retry, "Retrying", _RULE)
