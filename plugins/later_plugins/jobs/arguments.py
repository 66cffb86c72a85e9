"""Unpacks what a plugin packed into a job's arguments."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from .plugins import plugins


@cache
def _revivers() -> tuple[Callable[[Any], Any], ...]:
    return tuple(plugin.revive for plugin in plugins() if plugin.revive)


def revived(args: Sequence[Any]) -> Sequence[Any]:
    """A job's positional arguments as its body and its rooms see them."""
    for revive in _revivers() if args else ():
        args = (revive(args[0]), *args[1:])
    return args
