"""The actions that write and read events, and move no group."""

from __future__ import annotations

import json

import click

from ...api import Event, Stream
from ...core.phrases import clipped
from ...streams.queries import DEFAULT_STREAM, newest_events
from ..options import store_options
from ..output import print_json
from ..paging import Page, page_options
from .arguments import OFFSET, existing, name_argument, read_json, types_option


@click.command()
@name_argument
@click.option("--type", "-t", "kind", required=True, metavar="TYPE", help='Such as "order.created".')
@click.option("--data", "-d", default="{}", metavar="JSON", help="JSON, @FILE, or - for standard input.")
@click.option("--metadata", default="{}", metavar="JSON", help="A JSON object.")
@click.option("--correlation-id", metavar="ID")
@click.option("--delay", metavar="DURATION", help="Make it visible only after this long.")
@store_options()
def publish(name: str, kind: str, data: str, metadata: str, correlation_id: str | None, delay: str | None) -> None:
    """Append an event to a stream that exists, and print it."""
    value, extra = read_json(data, "--data"), read_json(metadata, "--metadata")
    stream = Stream(name) if name.strip() == DEFAULT_STREAM else existing(name)
    print_json(stream.publish(kind, value, metadata=extra, correlation_id=correlation_id, delay=delay).as_dict())


@click.command()
@name_argument
@types_option
@page_options
@store_options()
def history(name: str, types: str | None, page: Page) -> None:
    """List a stream's events, newest first."""
    page.show(
        newest_events(existing(name), "*" if types is None else types),
        ("offset", "time", "type", "data", "delayed until"),
        lambda each: (str(each.offset), each.timestamp, each.type, brief(each), _delayed(each)),
        Event.as_dict,
        "There are no events.",
    )


@click.command()
@name_argument
@click.option("--from", "start", type=OFFSET, default=0, metavar="OFFSET", help="The first offset.")
@click.option("--to", "end", type=OFFSET, metavar="OFFSET", help="Stop before this offset.")
@types_option
@store_options()
def replay(name: str, start: int, end: int | None, types: str | None) -> None:
    """Print events as lines of JSON, oldest first, moving no group."""
    for event in existing(name).replay(start, end, types="*" if types is None else types):
        print_json(event.as_dict())


def brief(event: Event) -> str:
    return clipped(json.dumps(event.data, ensure_ascii=False))


def _delayed(event: Event) -> object:
    return event.due if event.due > event.timestamp else None
