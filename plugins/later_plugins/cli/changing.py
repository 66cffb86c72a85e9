"""One change, made to each of several jobs."""

from __future__ import annotations

from collections.abc import Callable, Iterable

import click

from ..api import JobHandle
from ..core.errors import JobNotFound
from .errors import Mistake
from .job_views import read_job
from .output import say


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
