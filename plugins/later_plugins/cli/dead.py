"""``later dead``"""

from __future__ import annotations

from dataclasses import replace

import click

from ..jobs.queries import Filter, Stored, find_jobs
from ..storage.current import current_store
from .job_views import document, filter_options, timeline
from .options import store_options
from .paging import Page, page_options
from .phrases import clipped


@click.command("dead")
@filter_options
@page_options
@store_options()
def command(where: Filter, page: Page) -> None:
    """List the jobs that failed for good or expired, latest first.

    `later inspect ID` shows a traceback, and `later retry ID` runs the job again.
    """
    found = find_jobs(current_store(), replace(where, states=("failed", "expired")), "changed", page.reach)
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
