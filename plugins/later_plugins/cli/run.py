"""``later run``: the worker for plain Python."""

from __future__ import annotations

import logging
import os
import sys

import click

from ..core.sanitize import safe_lines
from ..core.text import check_name
from .options import store_options

_LEVELS = ("debug", "info", "warning", "error")


class _Formatter(logging.Formatter):
    """An error's text may come from anywhere, and goes to a terminal."""

    def format(self, record: logging.LogRecord) -> str:
        return safe_lines(super().format(record))


def _queue_names(_context: click.Context, _option: click.Parameter, given: tuple[str, ...]) -> list[str]:
    names = [name.strip() for text in given for name in text.split(",") if name.strip()]
    if given and not names:
        raise click.BadParameter("it names no queue; leave it out to serve them all")
    return [check_name(name, "a queue") for name in dict.fromkeys(names)]


@click.command("run")
@click.option(
    "--concurrency", "-c", metavar="N", type=click.IntRange(1, 1_000), help="Jobs at a time.  [default: one a CPU]"
)
@click.option(
    "--queues", "-Q", metavar="A,B", multiple=True, callback=_queue_names, help="Queues to serve.  [default: all]"
)
@click.option("--burst", is_flag=True, help="Exit when nothing is left that can run now.")
@click.option("--log-level", "-l", type=click.Choice(_LEVELS, case_sensitive=False), default="info", show_default=True)
@store_options(create=True)
def command(concurrency: int | None, queues: list[str], burst: bool, log_level: str) -> None:
    """Run the jobs of a plain Python app.

    The first SIGTERM or Ctrl-C lets running jobs finish. The second hands them back, to run again.
    """
    from ..worker.supervisor import Supervisor

    if os.getcwd() not in sys.path:
        sys.path.insert(0, os.getcwd())
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter("%(asctime)s %(levelname)-7s %(processName)s: %(message)s", "%Y-%m-%d %H:%M:%S"))
    logging.basicConfig(level=log_level.upper(), handlers=[handler])  # unless the app has set up its own
    logging.getLogger("later").setLevel(log_level.upper())
    Supervisor(concurrency or os.cpu_count() or 1, queues, burst=burst).run()
