"""``later retry``"""

from __future__ import annotations

import click

from ..api import JobHandle
from ..core.phrases import counted
from ..jobs.queries import DEAD, Filter
from .changing import ask, change_each, choosing_jobs, narrowed, with_progress
from .options import store_options
from .output import say
from .typos import checked

_RULE = "only a failed or expired job can be retried"


@click.command("retry")
@choosing_jobs
@store_options()
def command(ids: tuple[str, ...], where: Filter | None, yes: bool) -> None:
    """Run failed or expired jobs again, with all their retries."""
    if not where:
        change_each(ids, JobHandle.retry, "Retrying", _RULE)
    elif total := (jobs := narrowed(checked(where), DEAD, _RULE)).count():
        if not yes:
            ask(f"Retry {counted(total, 'job')}?")
        say(f"Retrying {counted(with_progress(jobs.retry, 'Retrying', total), 'job')}")
    else:
        say("No jobs to retry.")
