"""Public names that are imported at first use, so that importing one part of a package does not cost the rest."""

from __future__ import annotations

import ast
from collections.abc import Callable, Mapping
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

names_in_use: set[str] = set()


@cache
def _shared() -> dict[str, str]:
    """The module of each name that ``api.py`` imports. That file is read and not run, which would import them all."""
    statements = ast.parse((Path(__file__).parent.parent / "api.py").read_bytes()).body
    imports = [statement for statement in statements if isinstance(statement, ast.ImportFrom)]
    return {alias.name: f"later_plugins.{each.module}" for each in imports for alias in each.names}


def lazy_exports(
    package: str, own: Mapping[str, str], on_use: Callable[[], None] = lambda: None
) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """A package's ``__getattr__`` and ``__dir__``: the shared names, and its ``own`` with the module of each."""

    def names() -> list[str]:
        return sorted({*_shared(), *own})

    def get(name: str) -> Any:
        if name == "__all__":
            return names()
        if name.startswith("_") or not (module := own.get(name) or _shared().get(name)):
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        on_use()
        names_in_use.add(name)
        return getattr(import_module(module, package), name)

    return get, names
