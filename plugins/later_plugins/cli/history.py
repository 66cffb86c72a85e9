"""``later history``"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import Any

import click

from ..core.phrases import clipped
from ..jobs.queries import DEAD, Filter, Stored, dead_jobs, matching_jobs
from ..storage.current import current_store
from .filters import filter_options
from .job_views import read_job, timeline
from .options import store_options
from .output import note, state
from .paging import Page, page_options
from .typos import checked

_RECENT = 500


@click.command("history")
@click.argument("job_id", metavar="[ID]", required=False)
@filter_options
@page_options
@store_options()
def command(job_id: str | None, where: Filter | None, page: Page) -> None:
    """List the changes of state of all jobs, or of one, newest first."""
    if job_id is not None and where:
        raise click.UsageError("give an ID or filters, not both")
    jobs = _recent(checked(where or Filter()), page.reach) if job_id is None else [read_job(job_id)]
    changes = (
        {"id": found.job.id, "task": found.job.task, **change} for found in jobs for change in timeline(found)[::-1]
    )
    ordered = page.ordered(changes, lambda change: -change["time"].timestamp())
    page.show(ordered, ["id", "time", "state", "task", "attempt", "detail"], _row, dict, "No history.")


def _recent(where: Filter, reach: int | None) -> Iterator[Stored]:
    """No index has jobs by their latest change, so a page is made from the latest of each state."""
    store = current_store()
    if reach is None:
        yield from matching_jobs(store, where)
        return
    most, seen, more = max(reach, _RECENT), set(), False
    for name in where.states:
        jobs = (dead_jobs if name in DEAD else matching_jobs)(store, where.within([name]), most + 1)
        for found in islice(jobs, most):
            if found.job.id not in seen:
                seen.add(found.job.id)
                yield found
        more |= next(jobs, None) is not None
    if more:
        note(f"From the newest {most:,} jobs in each state: add filters, or --all, to reach older ones.")


def _row(change: dict[str, Any]) -> list[object]:
    named = change | {"state": state(change["state"]), "detail": clipped(change["detail"])}
    return [named[name] for name in ("id", "time", "state", "task", "attempt", "detail")]
