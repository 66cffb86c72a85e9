"""Functions whose code is imported when they are first called."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import ParamSpec, TypeVar

T = TypeVar("T")
P = ParamSpec("P")


def at_first_call(load: Callable[[], Callable[P, T]]) -> Callable[P, T]:
    """The function that ``load`` returns. For a hot path, where an import statement would be paid at every call."""
    loaded = cache(load)
    return lambda *args, **kwargs: loaded()(*args, **kwargs)
