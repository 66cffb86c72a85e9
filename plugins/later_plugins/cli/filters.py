"""The filters of ``find_jobs``, as options."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from ..core.errors import ConfigurationError
from ..jobs.queries import STATES, filter_of


def filter_options(body: Callable[..., Any]) -> Callable[..., Any]:
    """They reach the command as ``where``, which is ``None`` if none was given."""

    @click.option("--state", "-s", metavar="STATE", multiple=True, help=", ".join(STATES))
    @click.option("--task", metavar="NAME", help="Only jobs of this task, with or without its module.")
    @click.option("--queue", "-q", metavar="NAME", help="Only jobs of this queue.")
    @click.option("--tag", metavar="TAG", help="Only jobs with this tag.")
    @click.option("--room", metavar="NAME", help="Only jobs of this waiting room.")
    @click.option("--key", metavar="KEY", multiple=True, help="Only jobs with this key; repeat it for a tuple's parts.")
    @click.option("--batch", metavar="ID", help="Only members of this batch.")
    @wraps(body)
    def command(**own: Any) -> Any:
        given = {name: own.pop(name) for name in ("state", "task", "queue", "tag", "room", "key", "batch")}
        given = {name: value for name, value in given.items() if value not in (None, ())}
        if not all(part.strip() for part in given.get("key", ())):  # as from a variable that is not set
            raise click.UsageError("--key is empty")
        try:
            where = filter_of(**given) if given else None
        except ConfigurationError as error:
            raise click.UsageError(str(error)) from error
        return body(where=where, **own)

    return command
