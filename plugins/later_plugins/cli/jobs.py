"""``later jobs``"""

from __future__ import annotations

import click

from ..core.phrases import relative
from ..jobs.queries import Filter, Stored, matching_jobs
from ..storage.current import current_store
from .filters import filter_options
from .job_views import document
from .options import store_options
from .output import state
from .paging import Page, page_options
from .typos import checked


@click.command("jobs")
@filter_options
@page_options
@store_options()
def command(where: Filter | None, page: Page) -> None:
    """List jobs, newest first."""
    where = checked(where or Filter())
    store = current_store()
    now = store.now()

    def row(found: Stored) -> list[object]:
        job = found.job
        due = relative(job.due, now) if job.due and job.state == "scheduled" else None
        return [job.id, state(job.state), job.task, job.queue, relative(job.created, now), due]

    found = matching_jobs(store, where, page.reach)
    page.show(found, ["id", "state", "task", "queue", "created", "due"], row, document, "No jobs.")
