"""``later cancel``"""

import click

from ..api import JobHandle
from .changing import change_each
from .options import store_options


@click.command("cancel")
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
@store_options()
def command(ids: tuple[str, ...]) -> None:
    """Cancel jobs that have not started."""
    change_each(ids, JobHandle.cancel, "Cancelled", "only a job that has not started can be cancelled")
