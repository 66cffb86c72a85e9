"""Lines, tables and JSON. Whatever passes through here is text, never markup or a terminal's codes."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Literal

import click
from rich.console import Console, RenderableType
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from ..core.documents import moment as moment
from ..core.documents import readable_json as readable_json
from ..core.sanitize import safe, safe_lines

_STATE_STYLES = {
    **dict.fromkeys(["succeeded", "active", "ok"], "green"),
    **dict.fromkeys(["failed", "expired", "fault", "breaker", "no_worker"], "red"),
    **dict.fromkeys(["waiting", "paused", "warning", "limit", "concurrency", "retry_after", "provider"], "yellow"),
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


def table(headers: Sequence[str], rows: Iterable[Sequence[object]], *, longest: int | None = None) -> Table:
    """A table for a live view, where each row takes one line and cells are cut to the ``longest`` width."""
    rows = list(rows)
    made = Table(box=None, pad_edge=False, header_style="bold")
    for index, header in enumerate(headers):
        justify: Literal["left", "right"] = "right" if _holds_numbers(rows, index) else "left"
        made.add_column(header.upper(), justify=justify, no_wrap=True, max_width=longest)
    for row in rows:
        made.add_row(*(value if isinstance(value, ProgressBar) else cell(value) for value in row))
    return made


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]], *, show_header: bool = True) -> None:
    """A line for each row. Nothing is cut or folded, however narrow the terminal, so that ids can be copied."""
    rows = list(rows)
    lines = [[cell(header.upper(), "bold") for header in headers], *([cell(value) for value in row] for row in rows)]
    for index in range(len(headers)):
        width, right = max(line[index].cell_len for line in lines), _holds_numbers(rows, index)
        for line in lines:
            line[index] = line[index].copy()
            (line[index].pad_left if right else line[index].pad_right)(width - line[index].cell_len)
    screen = console()
    for line in lines[0 if show_header else 1 :]:
        if screen.is_terminal:
            whole = Text("  ").join(line)
            whole.rstrip()
            screen.print(whole, soft_wrap=True)
        else:
            click.echo("  ".join(part.plain for part in line).rstrip())


def print_labelled(rows: Iterable[Sequence[object]]) -> None:
    """Short labels, then a text that folds to fit the terminal."""
    grid = Table.grid(padding=(0, 2))
    for row in rows:
        grid.add_row(*map(cell, row))
    for column in grid.columns:
        column.no_wrap, column.overflow = column is not grid.columns[-1], "fold"
    print_plainly(grid, console())


def print_plainly(shown: RenderableType, screen: Console) -> None:
    """Print without the spaces that fill out each line."""
    with screen.capture() as captured:
        screen.print(shown)
    click.echo("\n".join(line.rstrip(" ") for line in captured.get().splitlines()), color=screen.is_terminal)


def print_fields(fields: Mapping[str, object]) -> None:
    """One thing's details, a line each. Those that are ``None`` are left out."""
    rows = [(cell(name, "bold"), cell(value)) for name, value in fields.items() if value is not None]
    print_labelled(rows)


def print_json(value: object) -> None:
    click.echo(readable_json(value))


def _holds_numbers(rows: Iterable[Sequence[object]], index: int) -> bool:
    return any(type(row[index]) in (int, float) for row in rows)
