"""``later jobs``"""

from __future__ import annotations

from dataclasses import replace

import click

from ..core.text import suggest
from ..jobs.queries import Filter, Stored, find_jobs
from ..storage.current import current_store
from .job_views import document, filter_options
from .options import store_options
from .output import state
from .paging import Page, page_options
from .phrases import relative

_STATES = ("scheduled", "waiting", "queued", "running", "succeeded", "failed", "cancelled", "expired")
_OTHER_NAMES = {"parked": ["waiting"], "canceled": ["cancelled"], "dead": ["failed", "expired"]}


def _states(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> tuple[str, ...]:
    words = ",".join(given).lower().replace(",", " ").split()
    states = tuple(name for word in words for name in _OTHER_NAMES.get(word, [word]))
    for name in states:
        if name not in _STATES:
            hint = suggest(name, _STATES) or f"; there are {', '.join(_STATES)}"
            raise click.BadParameter(f"{name!r} is not a state{hint}")
    return states


@click.command("jobs")
@click.option("--state", "-s", "states", metavar="STATE", multiple=True, callback=_states, help=", ".join(_STATES))
@filter_options
@page_options
@store_options()
def command(states: tuple[str, ...], where: Filter, page: Page) -> None:
    """List jobs, newest first."""
    store = current_store()
    now = store.now()

    def row(found: Stored) -> list[object]:
        job = found.job
        due = relative(job.due, now) if job.due and job.state == "scheduled" else None
        return [job.id, state(job.state), job.task, job.queue, relative(job.created, now), due]

    found = find_jobs(store, replace(where, states=states), "created", page.reach)
    page.show(found, ["id", "state", "task", "queue", "created", "due"], row, document, "No jobs.")
