"""``later rooms``"""

from __future__ import annotations

import shlex

import click

from ..core.durations import milliseconds
from ..core.phrases import counted
from ..core.text import suggest
from ..rooms import control
from ..rooms.queries import KnownRoom, key_of, known_rooms, label_of, read_each
from ..storage.current import current_store
from .errors import Mistake
from .groups import Actions
from .options import store_options
from .output import json_option, note, print_fields, print_json, say
from .paging import Page, page_options
from .room_views import HEADERS, KEY_HEADERS, fields, key_row, row
from .typos import closest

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
    rooms, now = read_each(store, KnownRoom.document, known_rooms(store).values()), store.now()
    page.show(rooms, HEADERS, lambda room: row(room, now), dict, "No waiting rooms.")


@command.command()
@click.argument("name")
@_key_option
@json_option
@store_options()
def show(name: str, key: Key, as_json: bool) -> None:
    """Show one room, or one key of it."""
    room, limit = _find(name, key)
    _warn_of_unknown(room, limit)
    found = room.document(limit)
    if as_json:
        print_json(found)
    else:
        print_fields(fields(found, room.store.now()))


@command.command()
@click.argument("name")
@click.option("--search", "-s", metavar="TEXT", help="Only keys that have this in them, in any case.")
@page_options
@store_options()
def keys(name: str, search: str | None, page: Page) -> None:
    """List the keys that wait, run, are held or have an override, longest wait first."""
    room, _ = _find(name, ())
    found, now = map(room.document_of, room.every_key(search)), room.store.now()
    which = f" with {search!r} in it" if search else ""
    empty = f"No key of {room.name}{which} waits, runs, is held or has an override."
    page.show(found, KEY_HEADERS, lambda key: key_row(key, now), dict, empty)
    if room.keyed and (waiting := room.unplaced()):
        note(f"{counted(waiting, 'more job')} will have a key once a worker is free to work it out.")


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
    _warn_of_unknown(room, limit)
    how_long = control.pause(room, limit, wait)
    say(f"Paused {_label(room, key)} {how_long}")


@command.command()
@click.argument("name")
@_key_option
@store_options()
def resume(name: str, key: Key) -> None:
    """End a pause, also one that the provider or the room's circuit breaker began."""
    room, limit = _find(name, key)
    was = room.status(limit)
    if not (key and was.paused_until and room.status().paused_until):
        _refuse_unknown(room, limit)
    control.resume(room, limit)
    if key and room.status().paused_until:
        raise Mistake(f"the whole of {room.name} is still paused: resume it without --key")
    if was.paused_until or (was.cause == "breaker" and not was.held_by) or (room.keyed and not key):
        say(f"Resumed {_label(room, key)}")
        return
    where = f" in {was.held_by}" if was.held_by else ""
    held = f". Its jobs wait because{where} {was.reason}" if was.waiting and was.reason else ""
    say(f"Nothing to resume: {_label(room, key)} is not paused{held}")


@command.command("set-limit")
@click.argument("name")
@click.option("--rate", metavar="RATE", help="Such as 100/m, in place of --times and --period.")
@click.option("--times", metavar="N", help="Starts in each period.")
@click.option("--period", metavar="DURATION", help="Such as 30s or 1m.")
@click.option("--burst", metavar="N", help="The size of a bucket.")
@click.option("--concurrency", metavar="N", help="Jobs running at once.")
@_key_option
@store_options()
def set_limit(name: str, key: Key, **given: str | None) -> None:
    """Override part of a room's limit, also for the jobs that already wait."""
    if all(text is None for text in given.values()):
        raise click.UsageError("give --times, --period, --rate, --burst or --concurrency")
    room, limit = _find(name, key)
    _warn_of_unknown(room, limit)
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
    _refuse_unknown(room, limit)
    control.reset_limit(room, limit)
    if key and room.override:
        note(f"The whole of {room.name} is still overridden: reset it without --key.")
    say(f"Reset the limit of {_label(room, key)}")


def _find(name: str, key: Key) -> tuple[KnownRoom, str | None]:
    rooms = known_rooms(current_store())
    if (room := rooms.get(name.strip())) is None:
        hint = suggest(name, rooms) or "; rooms are known while a worker declares them, or from --app"
        raise Mistake(f"there is no waiting room {name!r}{hint}")
    if key and room.rules and not room.keyed:
        raise Mistake(f"the waiting room {room.name!r} has no keys: leave out --key")
    return room, room.limit_of(key)


def _unknown(room: KnownRoom, limit: str | None) -> str | None:
    """What to say of a key that the store has nothing on, which is either idle or mistyped."""
    if limit is None or room.remembers(limit):
        return None
    typed = label_of(key_of(limit))
    meant = closest(typed, room.labels_near(limit))
    listing = f"; `later rooms keys {shlex.quote(room.name)}` lists those that are"
    hint = f"; did you mean {meant!r}?" if meant else listing
    return f"{room.name} has no key {typed!r} that is in use{hint}"


def _refuse_unknown(room: KnownRoom, limit: str | None) -> None:
    if message := _unknown(room, limit):
        raise Mistake(message)


def _warn_of_unknown(room: KnownRoom, limit: str | None) -> None:
    """A key may be paused or limited ahead of its first job."""
    if message := _unknown(room, limit):
        note(f"Warning: {message}")


def _label(room: KnownRoom, key: Key) -> str:
    return f"the key {'/'.join(key)} of {room.name}" if key else room.name
