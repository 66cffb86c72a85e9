"""``later dead``"""

from __future__ import annotations

import click

from ..core.phrases import clipped
from ..jobs.queries import Filter, Stored, dead_jobs
from ..storage.current import current_store
from .filters import filter_options
from .job_views import document, timeline
from .options import store_options
from .paging import Page, page_options
from .typos import checked


@click.command("dead")
@filter_options
@page_options
@store_options()
def command(where: Filter | None, page: Page) -> None:
    """List the jobs that failed for good or expired, latest first.

    `later inspect ID` shows a traceback, and `later retry ID` runs the job again.
    """
    found = dead_jobs(current_store(), checked(where or Filter()), page.reach)
    page.show(found, ["id", "task", "attempts", "ended", "error"], _row, document, "No dead jobs.")


def _row(found: Stored) -> list[object]:
    job = found.job
    return [
        job.id,
        job.task,
        job.attempt + 1,
        timeline(found)[-1]["time"],
        found.failure and clipped(str(found.failure)),
    ]
