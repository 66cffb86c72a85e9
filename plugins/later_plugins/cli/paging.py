"""Listings, a page at a time."""

from __future__ import annotations

import heapq
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import wraps
from itertools import islice
from typing import Any, TypeVar

import click

from .output import json_option, note, print_table, readable_json

T = TypeVar("T")

_CHUNK = 500
_COUNT = click.IntRange(1, 1_000_000)


@dataclass(frozen=True)
class Page:
    size: int | None
    """``None`` for everything."""
    number: int
    as_json: bool

    @property
    def reach(self) -> int | None:
        """How many items it takes to show this page, and to know whether there is another."""
        return self.size and self.size * self.number + 1

    def ordered(self, items: Iterable[T], key: Callable[[T], Any]) -> Iterable[T]:
        """Sort, holding no more than this page and those before it. Everything is passed on as it comes."""
        return items if self.reach is None else heapq.nsmallest(self.reach, items, key)

    def show(
        self,
        items: Iterable[T],
        headers: Sequence[str],
        row: Callable[[T], Sequence[object]],
        document: Callable[[T], Mapping[str, object]],
        empty: str,
    ) -> None:
        """Print this page of ``items``, which are read no further: each as a ``row``, or a ``document`` of JSON."""
        rest = islice(items, (self.size or 0) * (self.number - 1), None)
        shown = islice(rest, self.size)
        if self.as_json:
            _print_array(map(document, shown))
        elif not _print_rows(headers, map(row, shown)):
            note(empty if self.number == 1 else f"There is no page {self.number}.")
        if list(islice(rest, 1)):
            note(f"There are more: add --page {self.number + 1}, or --all.")


def page_options(body: Callable[..., Any]) -> Callable[..., Any]:
    """Add ``--limit``, ``--page``, ``--all`` and ``--json``, which reach the command as ``page``."""

    @click.option("--limit", "-n", type=_COUNT, metavar="N", default=50, help="Rows on a page.  [default: 50]")
    @click.option("--page", type=_COUNT, metavar="N", default=1, help="The page to show.")
    @click.option("--all", "everything", is_flag=True, help="Every row, not only a page.")
    @json_option
    @wraps(body)
    def command(*, limit: int, page: int, everything: bool, as_json: bool, **own: Any) -> Any:
        return body(page=Page(None, 1, as_json) if everything else Page(limit, page, as_json), **own)

    return command


def _print_array(documents: Iterable[object]) -> None:
    before = "["
    for document in documents:
        click.echo(before + readable_json(document), nl=False)
        before = ",\n "
    click.echo("[]" if before == "[" else "]")


def _print_rows(headers: Sequence[str], rows: Iterator[Sequence[object]]) -> bool:
    printed = False
    while chunk := list(islice(rows, _CHUNK)):
        print_table(headers, chunk, show_header=not printed)
        printed = True
    return printed
