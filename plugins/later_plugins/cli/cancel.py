"""``later cancel``"""

from __future__ import annotations

import click

from ..api import FoundJobs, JobHandle
from ..core.phrases import counted
from ..jobs.queries import UNSTARTED, Filter
from .changing import change_all, change_each, choosing_jobs, found
from .options import store_options
from .output import note

_RULE = "only a job that has not started can be cancelled"


@click.command("cancel")
@choosing_jobs
@store_options()
def command(ids: tuple[str, ...], where: Filter | None, yes: bool) -> None:
    """Cancel jobs that have not started."""
    if not where:
        change_each(ids, JobHandle.cancel, "Cancelled", _RULE)
        return
    change_all(where.within(UNSTARTED), FoundJobs.cancel, "Cancel", "Cancelled", _RULE, yes)
    if "running" in where.states and (running := found(where.within(["running"])).count()):
        note(f"{counted(running, 'job')} had started, and will run on.")
