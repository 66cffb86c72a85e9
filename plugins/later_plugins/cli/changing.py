"""One change, made to each of several jobs."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import wraps
from typing import Any

import click
from rich.progress import MofNCompleteColumn, Progress

from ..api import FoundJobs, JobHandle, find_jobs
from ..core.errors import JobNotFound
from ..jobs.queries import Filter
from .errors import Mistake
from .filters import filter_options
from .job_views import read_job
from .output import console, say


def choosing_jobs(body: Callable[..., Any]) -> Callable[..., Any]:
    """Add ids, filters and ``--yes``. The command gets either ``ids`` or ``where``."""

    @click.argument("ids", metavar="[ID]...", nargs=-1)
    @filter_options
    @click.option("--yes", "-y", is_flag=True, help="With filters, do not ask first.")
    @wraps(body)
    def command(*, ids: tuple[str, ...], where: Filter | None, **own: Any) -> Any:
        if bool(ids) == bool(where):
            raise click.UsageError("give ids or filters, not both" if ids else "give ids, or a filter such as --task")
        return body(ids=ids, where=where, **own)

    return command


def found(where: Filter) -> FoundJobs:
    return find_jobs(where.states, where.task, where.queue, where.tag, where.room, where.key, where.batch)


def narrowed(where: Filter, states: Iterable[str], rule: str) -> FoundJobs:
    """The jobs that a change applies to."""
    if not (where := where.within(states)).states:
        raise click.UsageError(f"{rule}: change --state, or leave it out")
    return found(where)


def ask(question: str) -> None:
    """Go on only after a yes."""
    try:
        agreed = click.confirm(question, err=True)
    except click.Abort:
        raise Mistake("there was no answer, so nothing was changed: add --yes to go on without asking") from None
    if not agreed:
        raise click.Abort


def with_progress(change: Callable[[Callable[[int], None]], int], label: str, total: int) -> int:
    screen, columns = console(stderr=True), (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=screen, transient=True, disable=not screen.is_terminal) as progress:
        bar = progress.add_task(label, total=total)
        return change(lambda seen: progress.advance(bar, seen))


def change_each(ids: Iterable[str], change: Callable[[JobHandle], bool], done: str, rule: str) -> None:
    """A job that cannot be changed gets its line and makes the exit non-zero. The others are still changed."""
    refused = False
    for given in dict.fromkeys(ids):
        try:
            job = JobHandle(read_job(given).job.id)
            if not change(job):
                raise Mistake(f"job {job.id} is in the state {job.status()!r}, and {rule}")
            say(f"{done} {job.id}")
        except (JobNotFound, Mistake) as error:
            Mistake(str(error)).show()
            refused = True
    if refused:
        click.get_current_context().exit(1)
