"""The entry point. A subcommand's module is imported only when it is called for."""

from __future__ import annotations

from importlib import import_module
from typing import Any

import click

from ..core.text import suggest
from .errors import in_one_line

COMMANDS = {
    "Run": {
        "run": "Run the jobs of a plain Python app.",
        "pump": "Publish an app's jobs as they fall due, without running any.",
    },
    "Jobs": {
        "jobs": "List jobs by state, queue, tag or task.",
        "inspect": "Show one job, what it waits for, and its timeline.",
        "history": "List what has happened to jobs, newest first.",
        "dead": "List the jobs that failed for good.",
        "retry": "Run failed or expired jobs again.",
        "cancel": "Cancel jobs that have not started.",
        "hand-back": "Send an app's stored jobs to its broker, to remove the library.",
    },
    "Features": {
        "rooms": "List, pause, resume or limit waiting rooms.",
        "batches": "List, watch, read, retry or cancel batches.",
        "schedules": "List, pause, resume, run or delete schedules.",
        "stream": "Create, read and manage event streams.",
        "workflow": "Show, retry or cancel workflow runs.",
    },
    "Rules": {
        "lint": "Check a schedule's rule and say what it means.",
        "simulate": "List the next times at which a rule fires.",
    },
    "Health": {
        "dashboard": "Serve the web dashboard on this machine.",
        "top": "Watch rooms, batches, workers and what is due.",
        "doctor": "Look for faults in the store and the workers.",
        "metrics": "Print or serve metrics for Prometheus.",
        "db": "Check the store's integrity and migrations.",
    },
}
_NAMES = [name for section in COMMANDS.values() for name in section]


class _Later(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return _NAMES

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _NAMES:
            if ctx.resilient_parsing:
                return None
            ctx.fail(f"there is no command {cmd_name!r}{suggest(cmd_name, _NAMES)}")
        command: click.Command = import_module(f"{__package__}.{cmd_name.replace('-', '_')}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, section in COMMANDS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(9), summary) for name, summary in section.items()])

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with in_one_line():
            if args and (option := args[0].partition("=")[0]) in ("--db", "--url", "--app", "-A", "--namespace"):
                ctx.fail(f"{option} goes after the command's name, as in `later jobs {option} ...`")
            return super().parse_args(ctx, args or ["--help"])

    def invoke(self, ctx: click.Context) -> Any:
        with in_one_line():
            return super().invoke(ctx)


@click.group("later", cls=_Later, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="later-plugins", message="later-plugins %(version)s")
def main() -> None:
    """Run, watch and repair background jobs, on Celery, RQ or plain Python.

    Name the store after the command, with --db PATH, --url URL or --app MODULE, or set LATER_DB or LATER_URL.
    """
