"""``later schedules``"""

from __future__ import annotations

from typing import Any

import click

from ..api import Schedule, ScheduleStatus
from ..core.phrases import relative
from ..storage.current import current_store
from .errors import Mistake
from .groups import Actions
from .options import store_options
from .output import say, state
from .paging import Page, page_options

_name_argument = click.argument("name")
_broker_option = click.option(
    "--broker",
    metavar="BROKER",
    help="Picks among apps that use one name: the `broker` field of `later schedules --json`.",
)


@click.group("schedules", cls=Actions)
def command() -> None:
    """List, pause, resume, run or delete schedules. With no action, list them."""


@command.command("list")
@page_options
@store_options()
def list_schedules(page: Page) -> None:
    """List schedules by name."""
    now = current_store().now()

    def row(one: ScheduleStatus) -> list[object]:
        times = (time and relative(time.timestamp() * 1_000, now) for time in (one.next_at, one.last_at))
        return [one.name, state(one.state), one.description, one.task, *times]

    page.show(Schedule.list(), ["name", "state", "rule", "task", "next", "last"], row, _document, "No schedules.")


@command.command()
@_name_argument
@_broker_option
@store_options()
def pause(name: str, broker: str | None) -> None:
    """Start no more runs until it is resumed."""
    schedule = Schedule(name, broker=broker)
    schedule.pause()
    say(f"Paused {schedule.name}")


@command.command()
@_name_argument
@_broker_option
@store_options()
def resume(name: str, broker: str | None) -> None:
    """Go on from the next occurrence."""
    schedule = Schedule(name, broker=broker)
    schedule.resume()
    next_at = schedule.status().next_at
    say(f"Resumed {schedule.name}" + (f"; next at {next_at.isoformat(' ', 'seconds')}" if next_at else ""))


@command.command()
@_name_argument
@_broker_option
@store_options()
def run(name: str, broker: str | None) -> None:
    """Start one run now, besides those of the rule."""
    schedule = Schedule(name, broker=broker)
    if not schedule.run_now():
        raise Mistake(f"the last run of {schedule.name!r} is unfinished, and it has overlap=False")
    say(f"Asked for a run of {schedule.name}")


@command.command()
@_name_argument
@_broker_option
@store_options()
def delete(name: str, broker: str | None) -> None:
    """Delete a schedule that no live worker declares."""
    schedule = Schedule(name, broker=broker)
    schedule.status()  # says so if there is none
    schedule.delete()
    say(f"Deleted {schedule.name}")


def _document(one: ScheduleStatus) -> dict[str, Any]:
    return vars(one) | {"rule": one.rule.to_json(), "last_job": one.last_job and one.last_job.id}
