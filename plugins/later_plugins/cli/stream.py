"""``later stream``."""

from __future__ import annotations

import json
from collections.abc import Iterator
from datetime import timedelta
from itertools import islice
from typing import IO, Any

import click

from ..core.durations import describe
from ..core.jsonvalue import MAX_BYTES
from ..core.text import suggest
from ..streams.consumer import EventsMissed
from ..streams.event import Event
from ..streams.patterns import matches, read_types
from ..streams.record import PAGE
from ..streams.status import GroupStatus, StreamStatus
from ..streams.stream import Stream
from .mistakes import Mistake
from .options import store_options
from .output import json_option, note, print_json, print_table, say
from .paging import Page, page_options

_OFFSET = click.IntRange(min=0)
_MOST_INPUT = 8 * MAX_BYTES  # room for indentation; the stream applies the true limit
_name = click.argument("name")
_group = click.option("--group", "-g", required=True, metavar="GROUP")
_types = click.option("--type", "-t", "types", metavar="PATTERN", help='Only these types, such as "order.*".')


@click.group("stream")
def command() -> None:
    """Create, read and manage event streams. What `emit` sends is in the stream named events."""


@command.command()
@_name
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
        options["schema"] = _json(schema if inline else f"@{schema}", "--schema")
    stream.configure(**options)
    say(f"The stream {stream.name} is ready, and keeps {_keeps(stream.status())}.")


@command.command()
@_name
@click.option("--type", "-t", "kind", required=True, metavar="TYPE", help='Such as "order.created".')
@click.option("--data", "-d", default="{}", metavar="JSON", help="JSON, @FILE, or - for standard input.")
@click.option("--metadata", default="{}", metavar="JSON", help="A JSON object.")
@click.option("--correlation-id", metavar="ID")
@click.option("--delay", metavar="DURATION", help="Make it visible only after this long.")
@store_options(create=True)
def publish(name: str, kind: str, data: str, metadata: str, correlation_id: str | None, delay: str | None) -> None:
    """Append an event, and print it."""
    value, extra = _json(data, "--data"), _json(metadata, "--metadata")
    print_json(Stream(name).publish(kind, value, metadata=extra, correlation_id=correlation_id, delay=delay).as_dict())


@command.command("list")
@page_options
@store_options()
def list_streams(page: Page) -> None:
    """List the streams, and the group that keeps each beyond its retention."""
    page.show(
        (stream.status() for stream in Stream.all()),
        ("stream", "events", "next offset", "groups", "keeps", "held by"),
        lambda each: (each.name, each.length, each.next, len(each.groups), _keeps(each), each.held_by),
        vars,
        "There are no streams.",
    )


@command.command()
@_name
@_types
@page_options
@store_options()
def history(name: str, types: str | None, page: Page) -> None:
    """List a stream's events, newest first."""
    patterns = read_types("*" if types is None else types)
    page.show(
        (event for event in _newest_first(_existing(name)) if matches(patterns, event.type)),
        ("offset", "time", "type", "data", "delayed until"),
        lambda each: (str(each.offset), each.timestamp, each.type, _brief(each), _delayed(each)),
        Event.as_dict,
        "There are no events.",
    )


@command.command()
@_name
@click.option("--from", "start", type=_OFFSET, default=0, metavar="OFFSET", help="The first offset.")
@click.option("--to", "end", type=_OFFSET, metavar="OFFSET", help="Stop before this offset.")
@_types
@store_options()
def replay(name: str, start: int, end: int | None, types: str | None) -> None:
    """Print events as lines of JSON, oldest first, moving no group."""
    for event in _existing(name).replay(start, end, types="*" if types is None else types):
        print_json(event.as_dict())


@command.command()
@_name
@_group
@_types
@click.option("--limit", "-n", type=click.IntRange(1, 10**12), metavar="N", help="Stop after this many.")
@click.option("--follow", "-f", is_flag=True, help="Wait for more events.")
@store_options()
def consume(name: str, group: str, types: str | None, limit: int | None, follow: bool) -> None:
    """Print a group's events as lines of JSON, acknowledging each once it is printed."""
    stream = _existing(name)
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


@command.command()
@_name
@click.option("--group", "-g", metavar="GROUP", help="Print only this group's lag, as a number.")
@json_option
@store_options()
def lag(name: str, group: str | None, as_json: bool) -> None:
    """Show how far behind each group is, and when a worker last declared each subscription."""
    stream = _existing(name)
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


@command.command()
@_name
@_group
@click.option("--to", type=_OFFSET, default=0, metavar="OFFSET", help="By default, the oldest event kept.")
@store_options()
def rewind(name: str, group: str, to: int) -> None:
    """Move a group, so that it reads from an offset again."""
    stream = _existing(name)
    group = _existing_group(stream, group).name
    say(f"The group {group} reads offset {stream.rewind(group, to)} next.")


@command.command()
@_name
@click.option("--before", type=_OFFSET, metavar="OFFSET", help="Remove the events before this offset.")
@click.option("--force", is_flag=True, help="Also remove what a group still needs.")
@store_options()
def compact(name: str, before: int | None, force: bool) -> None:
    """Remove the events that every group has finished with, and those past their retention."""
    stream = _existing(name)
    removed, status = stream.compact(before, force=force), stream.status()
    say(f"Removed {removed:,} event(s), and kept {status.length:,}.")
    if status.held_by:
        note(f"The group {status.held_by} still needs the oldest: add --force to remove them anyway.")


@command.command()
@_name
@_group
@page_options
@store_options()
def dead(name: str, group: str, page: Page) -> None:
    """List a group's dead events."""
    stream = _existing(name)
    page.show(
        stream[_existing_group(stream, group).name].each_dead(),
        ("offset", "type", "deliveries", "reason", "data"),
        lambda each: (str(each.offset), each.type, each.deliveries, each.reason, _brief(each)),
        lambda each: {**each.as_dict(), "deliveries": each.deliveries, "reason": each.reason},
        "There are no dead events.",
    )


@command.command()
@_name
@click.argument("offsets", type=_OFFSET, nargs=-1)
@_group
@store_options()
def revive(name: str, offsets: tuple[int, ...], group: str) -> None:
    """Deliver a group's dead events afresh: those at OFFSETS, or all."""
    stream = _existing(name)
    say(f"Revived {stream[_existing_group(stream, group).name].revive(*offsets):,} event(s).")


@command.command("delete-group")
@_name
@_group
@store_options()
def delete_group(name: str, group: str) -> None:
    """Forget a group or a subscription, so that no event is kept for it."""
    stream = _existing(name)
    stream.delete_group(group := _existing_group(stream, group).name)
    say(f"Deleted the group {group}.")


def _existing(name: str) -> Stream:
    stream = Stream(name)
    if not stream.status().next and stream.name not in (names := [each.name for each in Stream.all()]):
        raise Mistake(f"there is no stream {stream.name!r}{suggest(stream.name, names)}")
    return stream


def _existing_group(stream: Stream, name: str) -> GroupStatus:
    name, groups = name.strip(), stream.status().groups
    if name not in groups:
        raise Mistake(f"the stream {stream.name!r} has no group {name!r}{suggest(name, groups)}")
    return groups[name]


def _json(given: str, option: str) -> Any:
    """Read JSON that is given in place, as ``@FILE``, or as ``-``."""
    source: str | bytes = given.strip()
    if source == "-" or given.lstrip().startswith("@"):
        file: IO[bytes]
        with click.open_file(given.strip().removeprefix("@"), "rb") as file:
            source = file.read(_MOST_INPUT + 1)
    if len(source) > _MOST_INPUT:
        raise Mistake(f"{option} is larger than {_MOST_INPUT:,} bytes")
    try:
        return json.loads(source)
    except RecursionError:
        raise Mistake(f"{option} is nested too deeply") from None
    except UnicodeError as error:
        raise Mistake(f"{option} is not UTF-8 ({error}): save the file as UTF-8") from None
    except ValueError as error:
        raise Mistake(f"""{option} is not JSON ({error}): write it like '{{"id": 7}}', or name a @FILE""") from None


def _newest_first(stream: Stream) -> Iterator[Event]:
    status = stream.status()
    for end in range(status.next, status.first, -PAGE):
        yield from reversed(list(stream.history(max(end - PAGE, 0), end)))


def _keeps(status: StreamStatus) -> str:
    age = status.retention and f"events for {describe(status.retention / timedelta(milliseconds=1))}"
    count = status.max_events and f"the last {status.max_events:,}"
    return ", at most ".join(str(limit) for limit in (age, count) if limit) or "every event"


def _brief(event: Event) -> str:
    text = json.dumps(event.data, ensure_ascii=False)
    return text if len(text) <= 80 else f"{text[:77]}..."


def _delayed(event: Event) -> object:
    return event.due if event.due > event.timestamp else None
