"""The actions on whole streams."""

from __future__ import annotations

from datetime import timedelta
from typing import Any

import click

from ...api import Stream, StreamStatus
from ...core.durations import describe
from ...core.phrases import counted
from ...streams.queries import stream_statuses
from ..options import store_options
from ..output import note, say
from ..paging import Page, page_options
from .arguments import OFFSET, existing, name_argument, read_json


@click.command()
@name_argument
@click.option("--schema", metavar="JSON|FILE", help="A JSON Schema for every event's data.")
@click.option("--retention", metavar="DURATION", help='How long to keep events, such as "7d".')
@click.option("--max-events", type=click.IntRange(min=1), metavar="N", help="How many events to keep.")
@click.option("--force-after", metavar="DURATION", help="The age beyond which no group holds retention back.")
@store_options(create=True)
def create(name: str, schema: str | None, **limits: Any) -> None:
    """Make a stream, or change the options that are given."""
    stream, options = Stream(name), {option: value for option, value in limits.items() if value is not None}
    if schema is not None:
        inline = schema.lstrip().startswith(("{", "@")) or schema == "-"
        options["schema"] = read_json(schema if inline else f"@{schema}", "--schema")
    stream.configure(**options)
    say(f"The stream {stream.name} is ready, and keeps {_keeps(stream.status())}.")


@click.command("list")
@page_options
@store_options()
def list_streams(page: Page) -> None:
    """List the streams, and the group that keeps each beyond its retention."""
    page.show(
        stream_statuses(),
        ("stream", "events", "next offset", "groups", "keeps", "held by"),
        lambda each: (each.name, each.length, each.next, len(each.groups), _keeps(each), each.held_by),
        vars,
        "There are no streams.",
    )


@click.command()
@name_argument
@click.option("--before", type=OFFSET, metavar="OFFSET", help="Remove the events before this offset.")
@click.option("--force", is_flag=True, help="Also remove what a group still needs.")
@store_options()
def compact(name: str, before: int | None, force: bool) -> None:
    """Remove the events that every group has finished with, and those past their retention."""
    stream = existing(name)
    removed, status = stream.compact(before, force=force), stream.status()
    say(f"Removed {counted(removed, 'event')}, and kept {status.length:,}.")
    if status.held_by:
        note(f"The group {status.held_by} still needs the oldest: add --force to remove them anyway.")


def _keeps(status: StreamStatus) -> str:
    age = status.retention and f"events for {describe(status.retention / timedelta(milliseconds=1))}"
    count = status.max_events and f"the last {status.max_events:,}"
    return ", at most ".join(str(limit) for limit in (age, count) if limit) or "every event"
