"""Lines, tables and JSON. Whatever passes through here is text, never markup or a terminal's codes."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timezone

import click
from rich.console import Console, RenderableType
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from .safety import safe, safe_lines

_STATE_STYLES = {
    **dict.fromkeys(["succeeded", "active", "ok"], "green"),
    **dict.fromkeys(["failed", "expired", "fault"], "red"),
    **dict.fromkeys(["waiting", "paused", "warning"], "yellow"),
    **dict.fromkeys(["queued", "running"], "cyan"),
    **dict.fromkeys(["cancelled", "inactive", "skipped"], "dim"),
}

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def console(*, stderr: bool = False) -> Console:
    """A console on which a pipe gets whole lines, however long."""
    width = None if (sys.stderr if stderr else sys.stdout).isatty() else 100_000
    return Console(stderr=stderr, width=width, markup=False, highlight=False, emoji=False)


def say(line: object) -> None:
    click.echo(safe(line))


def say_lines(text: str) -> None:
    click.echo(safe_lines(text))


def note(line: object) -> None:
    """A remark for the reader, kept out of what a pipe gets."""
    click.echo(safe(line), err=True)


def cell(value: object, style: str = "") -> Text:
    if isinstance(value, Text):
        return value
    if isinstance(value, datetime):
        value = value.astimezone().strftime("%Y-%m-%d %H:%M:%S")
    elif type(value) is int:
        value = f"{value:,}"
    return Text("-" if value is None else safe(value), style)


def state(name: str) -> Text:
    return cell(name, _STATE_STYLES.get(name, ""))


def table(
    headers: Sequence[str], rows: Iterable[Sequence[object]], *, show_header: bool = True, longest: int | None = None
) -> Table:
    """Columns of numbers are set to the right. The first column, which people copy, is never folded.

    With ``longest``, each row takes one line, and cells are cut to that width.
    """
    rows = list(rows)
    made = Table(box=None, pad_edge=False, header_style="bold", show_header=show_header)
    for index, header in enumerate(headers):
        numbers = any(type(row[index]) in (int, float) for row in rows)
        made.add_column(
            header.upper(),
            justify="right" if numbers else "left",
            overflow="ellipsis" if longest else "fold",
            no_wrap=bool(longest) or index == 0,
            max_width=longest,
        )
    for row in rows:
        made.add_row(*(value if isinstance(value, ProgressBar) else cell(value) for value in row))
    return made


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]], *, show_header: bool = True) -> None:
    print_plainly(table(headers, rows, show_header=show_header), console())


def print_plainly(shown: RenderableType, screen: Console) -> None:
    """Print without the spaces that fill out each line."""
    with screen.capture() as captured:
        screen.print(shown)
    click.echo("\n".join(line.rstrip(" ") for line in captured.get().splitlines()), color=screen.is_terminal)


def print_fields(fields: Mapping[str, object]) -> None:
    """One thing's details, a line each. Those that are ``None`` are left out."""
    rows = [(cell(name, "bold"), cell(value)) for name, value in fields.items() if value is not None]
    print_table(("", ""), rows, show_header=False)


def to_json(value: object) -> str:
    """One line of ASCII. Times are written in ISO 8601, and durations in seconds."""
    return json.dumps(value, default=_plain)


def print_json(value: object) -> None:
    click.echo(to_json(value))


def moment(milliseconds: int | None) -> datetime | None:
    """A time of the store's, which a table shows in the reader's zone and JSON in UTC."""
    return None if milliseconds is None else datetime.fromtimestamp(milliseconds / 1000, timezone.utc)


def _plain(value: object) -> object:
    if isinstance(value, datetime):
        return value.isoformat()
    if seconds := getattr(value, "total_seconds", None):
        return seconds()
    return vars(value)
