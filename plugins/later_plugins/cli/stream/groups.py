"""The actions on a stream's groups."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

import click

from ...api import Event, EventsMissed, GroupStatus, Stream
from ...core.phrases import counted
from ...core.text import suggest
from ..errors import Mistake
from ..options import store_options
from ..output import json_option, note, print_json, print_table, say
from ..paging import Page, page_options
from .arguments import OFFSET, existing, name_argument, types_option
from .events import brief

_group_option = click.option("--group", "-g", required=True, metavar="GROUP")


@click.command()
@name_argument
@_group_option
@types_option
@click.option("--limit", "-n", type=click.IntRange(1, 10**12), metavar="N", help="Stop after this many.")
@click.option("--follow", "-f", is_flag=True, help="Wait for more events.")
@store_options()
def consume(name: str, group: str, types: str | None, limit: int | None, follow: bool) -> None:
    """Print a group's events as lines of JSON, acknowledging each once it is printed."""
    stream = existing(name)
    consumer = stream.consumer(group, types=types)
    if (found := stream.status().groups.get(consumer.group)) and found.task:
        raise Mistake(f"{found.name} is a subscription, and {found.task} would miss these events: use another group")

    def events() -> Iterator[Event]:
        try:
            yield from consumer.follow(None if follow else 0)
        except EventsMissed as gap:
            note(gap)
            yield from events()

    for event in islice(events(), limit):
        print_json(event.as_dict())
        consumer.ack(event)


@click.command()
@name_argument
@click.option("--group", "-g", metavar="GROUP", help="Print only this group's lag, as a number.")
@json_option
@store_options()
def lag(name: str, group: str | None, as_json: bool) -> None:
    """Show how far behind each group is, and when a worker last declared each subscription."""
    stream = existing(name)
    if group is not None:
        found = _existing_group(stream, group)
        print_json(found if as_json else found.lag)
    elif as_json:
        print_json(list(stream.status().groups.values()))
    elif groups := stream.status().groups.values():
        rows = [(g.name, g.lag, g.pending, g.dead, ", ".join(g.types), g.task, g.declared) for g in groups]
        print_table(("group", "lag", "pending", "dead", "types", "runs", "last declared"), rows)
    else:
        note(f"The stream {stream.name} has no groups.")


@click.command()
@name_argument
@_group_option
@click.option("--to", type=OFFSET, default=0, metavar="OFFSET", help="By default, the oldest event kept.")
@store_options()
def rewind(name: str, group: str, to: int) -> None:
    """Move a group, so that it reads from an offset again."""
    stream = existing(name)
    group = _existing_group(stream, group).name
    say(f"The group {group} reads offset {stream.rewind(group, to)} next.")


@click.command()
@name_argument
@_group_option
@page_options
@store_options()
def dead(name: str, group: str, page: Page) -> None:
    """List a group's dead events."""
    stream = existing(name)
    page.show(
        stream[_existing_group(stream, group).name].each_dead(),
        ("offset", "type", "deliveries", "reason", "data"),
        lambda each: (str(each.offset), each.type, each.deliveries, each.reason, brief(each)),
        lambda each: {**each.as_dict(), "deliveries": each.deliveries, "reason": each.reason},
        "There are no dead events.",
    )


@click.command()
@name_argument
@click.argument("offsets", type=OFFSET, nargs=-1)
@_group_option
@store_options()
def revive(name: str, offsets: tuple[int, ...], group: str) -> None:
    """Deliver a group's dead events afresh: those at OFFSETS, or all."""
    stream = existing(name)
    revived = stream[_existing_group(stream, group).name].revive(*offsets)
    say(f"Revived {counted(revived, 'event')}.")


@click.command("delete-group")
@name_argument
@_group_option
@store_options()
def delete_group(name: str, group: str) -> None:
    """Forget a group or a subscription, so that no event is kept for it."""
    stream = existing(name)
    stream.delete_group(group := _existing_group(stream, group).name)
    say(f"Deleted the group {group}.")


def _existing_group(stream: Stream, name: str) -> GroupStatus:
    name, groups = name.strip(), stream.status().groups
    if name not in groups:
        raise Mistake(f"the stream {stream.name!r} has no group {name!r}{suggest(name, groups)}")
    return groups[name]
