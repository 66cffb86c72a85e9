"""``later history``"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import click

from ..jobs.queries import Filter, Stored, find_jobs
from ..storage.current import current_store
from .job_views import filter_options, read_job, timeline
from .options import store_options
from .output import state
from .paging import Page, page_options
from .phrases import clipped


@click.command("history")
@click.argument("job_id", metavar="[ID]", required=False)
@filter_options
@page_options
@store_options()
def command(job_id: str | None, where: Filter, page: Page) -> None:
    """List the changes of state of all jobs, or of one, newest first."""
    if job_id is not None and where != Filter():
        raise click.UsageError("give an ID or filters, not both")
    # The latest n changes are all among the n jobs that changed last.
    jobs: Iterable[Stored] = (
        find_jobs(current_store(), where, "changed", page.reach) if job_id is None else [read_job(job_id)]
    )
    changes = (
        {"id": found.job.id, "task": found.job.task, **change} for found in jobs for change in timeline(found)[::-1]
    )
    ordered = page.ordered(changes, lambda change: -change["time"].timestamp())
    page.show(ordered, ["id", "time", "state", "task", "attempt", "detail"], _row, dict, "No history.")


def _row(change: dict[str, Any]) -> list[object]:
    named = change | {"state": state(change["state"]), "detail": clipped(change["detail"])}
    return [named[name] for name in ("id", "time", "state", "task", "attempt", "detail")]
