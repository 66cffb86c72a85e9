"""What the actions take from the command line."""

from __future__ import annotations

import json
from typing import IO, Any

import click

from ...api import Stream
from ...core.jsonvalue import MAX_BYTES
from ...core.text import suggest
from ..errors import Mistake

OFFSET = click.IntRange(min=0)
_MOST_INPUT = 8 * MAX_BYTES  # room for indentation; the stream applies the true limit

name_argument = click.argument("name")
types_option = click.option("--type", "-t", "types", metavar="PATTERN", help='Only these types, such as "order.*".')


def existing(name: str) -> Stream:
    stream = Stream(name)
    if not stream.status().next and stream.name not in (names := [each.name for each in Stream.all()]):
        hint = suggest(stream.name, names) or "; `later stream create` makes one"
        raise Mistake(f"there is no stream {stream.name!r}{hint}")
    return stream


def read_json(given: str, option: str) -> Any:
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
