"""``later rooms``"""

from __future__ import annotations

import click

from ..core.durations import LONGEST, describe, milliseconds
from ..core.phrases import span
from ..core.text import suggest
from ..rooms import control
from ..rooms.queries import KnownRoom, known_rooms
from ..storage.current import current_store
from .errors import Mistake
from .groups import Actions
from .options import store_options
from .output import json_option, print_fields, print_json, say
from .paging import Page, page_options
from .room_views import HEADERS, row

Key = tuple[str, ...]

_key_option = click.option(
    "--key", metavar="KEY", multiple=True, help="One key of a keyed room; repeat it for the parts of a tuple."
)


@click.group("rooms", cls=Actions)
def command() -> None:
    """List, pause, resume or limit waiting rooms. With no action, list them."""


@command.command("list")
@page_options
@store_options()
def list_rooms(page: Page) -> None:
    """List rooms with their backlog and free capacity."""
    store = current_store()
    rooms, now = known_rooms(store).values(), store.now()
    page.show(rooms, HEADERS, lambda room: row(room.document(), now), KnownRoom.document, "No waiting rooms.")


@command.command()
@click.argument("name")
@_key_option
@json_option
@store_options()
def show(name: str, key: Key, as_json: bool) -> None:
    """Show one room, or one key of it."""
    room, limit = _find(name, key)
    found = room.document(limit)
    if as_json:
        print_json(found)
    else:
        print_fields(dict(zip(HEADERS, row(found, room.store.now()), strict=True)))


@command.command()
@click.argument("name")
@click.argument("duration", required=False)
@click.option("--for", "length", metavar="DURATION", help="The same as DURATION.")
@_key_option
@store_options()
def pause(name: str, duration: str | None, length: str | None, key: Key) -> None:
    """Start nothing for a DURATION such as 5m, or until resumed."""
    if duration is not None and length is not None:
        raise click.UsageError("give the duration once")
    given = length if duration is None else duration
    wait = None if given is None else milliseconds(given, "duration", positive=True)
    room, limit = _find(name, key)
    if left := control.pause(room, limit, wait):
        how_long = f"{'until it is resumed' if left > LONGEST else f'for {span(left)}'}, since it was paused already"
    else:
        how_long = "until it is resumed" if wait is None else f"for {describe(wait)}"
    say(f"Paused {_label(room, key)} {how_long}")


@command.command()
@click.argument("name")
@_key_option
@store_options()
def resume(name: str, key: Key) -> None:
    """End a pause, also one that the room's circuit breaker began."""
    room, limit = _find(name, key)
    control.resume(room, limit)
    if key and room.document()["paused"]:
        raise Mistake(f"the whole of {room.name} is still paused: resume it without --key")
    say(f"Resumed {_label(room, key)}")


@command.command("set-limit")
@click.argument("name")
@click.option("--times", metavar="N", help="Starts in each period.")
@click.option("--period", metavar="DURATION", help="Such as 30s or 1m.")
@click.option("--burst", metavar="N", help="The size of a bucket.")
@click.option("--concurrency", metavar="N", help="Jobs running at once.")
@_key_option
@store_options()
def set_limit(name: str, key: Key, **given: str | None) -> None:
    """Override part of a room's limit, also for the jobs that already wait."""
    if all(text is None for text in given.values()):
        raise click.UsageError("give --times, --period, --burst or --concurrency")
    room, limit = _find(name, key)
    control.set_limit(room, limit, given)
    changes = ", ".join(f"{part} {text.strip()}" for part, text in given.items() if text)
    say(f"Set {changes} on {_label(room, key)}, until `later rooms reset-limit`")


@command.command("reset-limit")
@click.argument("name")
@_key_option
@store_options()
def reset_limit(name: str, key: Key) -> None:
    """Go back to the limit that the code declares."""
    room, limit = _find(name, key)
    control.reset_limit(room, limit)
    say(f"Reset the limit of {_label(room, key)}")


def _find(name: str, key: Key) -> tuple[KnownRoom, str | None]:
    rooms = known_rooms(current_store())
    if (room := rooms.get(name.strip())) is None:
        hint = suggest(name, rooms) or "; rooms are known while a worker declares them, or from --app"
        raise Mistake(f"there is no waiting room {name!r}{hint}")
    if key and room.rules and not room.keyed:
        raise Mistake(f"the waiting room {room.name!r} has no keys: leave out --key")
    return room, room.limit_of(key)


def _label(room: KnownRoom, key: Key) -> str:
    return f"the key {'/'.join(key)} of {room.name}" if key else room.name
