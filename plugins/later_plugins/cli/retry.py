"""``later retry``"""

import click

from ..api import JobHandle
from .changing import change_each
from .options import store_options


@click.command("retry")
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
@store_options()
def command(ids: tuple[str, ...]) -> None:
    """Run failed or expired jobs again, with all their retries."""
    change_each(ids, JobHandle.retry, "Retrying", "only a failed or expired job can be retried")
