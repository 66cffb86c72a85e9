"""The table of routes. Whatever is registered here is behind the checks in ``site.py``."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TypeVar

from werkzeug.routing import Map, Rule
from werkzeug.wrappers import Response

from .visit import Visit


@dataclass(frozen=True)
class Page:
    template: str
    values: Mapping[str, object]


@dataclass(frozen=True)
class Done:
    """What a change did, in a sentence for the visitor and the log."""

    message: str
    then: str | Page
    """The address to go to, or a page that carries the change on."""
    detail: str = ""
    """More for the log alone."""


Reader = TypeVar("Reader", bound=Callable[[Visit], Page | Response])
Changer = TypeVar("Changer", bound=Callable[[Visit], Done])

ROUTES = Map(merge_slashes=False, strict_slashes=False)
ROWS = 50
"""Of one page of a table."""
MOST_COUNTED = 1_000
"""Where a store counts things one by one, a page stops here and says "at least"."""


def reads(path: str) -> Callable[[Reader], Reader]:
    def register(view: Reader) -> Reader:
        ROUTES.add(Rule(path, endpoint=view, methods=["GET"]))
        return view

    return register


def changes(path: str) -> Callable[[Changer], Changer]:
    def register(action: Changer) -> Changer:
        ROUTES.add(Rule(path, endpoint=action, methods=["POST"]))
        return action

    return register


def page(template: str, /, **values: object) -> Page:
    return Page(f"{template}.html", values)
