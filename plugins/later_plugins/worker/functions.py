"""Finds a job's function."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from importlib import import_module
from typing import Any

from ..core.errors import ConfigurationError


def find(name: str) -> Callable[..., Any]:
    """An import that fails inside the function's module raises as it is, and is not taken for a wrong name."""
    parts = name.split(".")
    for cut in range(len(parts) - 1, 0, -1):
        module_name = ".".join(parts[:cut])
        try:
            module: Any = import_module(module_name)
        except ModuleNotFoundError as error:
            if cut == 1 or not f"{module_name}.".startswith(f"{error.name}."):
                raise
        else:
            function: Callable[..., Any] = reduce(getattr, parts[cut:], module)
            return function
    raise ConfigurationError(f"{name!r} names no module: write module.function")
