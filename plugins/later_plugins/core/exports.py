"""Public names that are imported at first use, so that importing one part of a package does not cost the rest."""

from __future__ import annotations

import dis
from collections.abc import Callable, Mapping
from functools import cache
from importlib import import_module
from importlib.machinery import PathFinder
from typing import Any

_API = "later_plugins.api"

names_in_use: set[str] = set()


@cache
def _shared() -> dict[str, str]:
    """The module of each name that ``api.py`` imports. Its code is read and not run, which would import them all."""
    # Not by the hooks of sys.meta_path, since pytest's gives no code.
    spec: Any = PathFinder.find_spec(_API, import_module("later_plugins").__path__)
    found, module = {}, ""
    for step in dis.get_instructions(spec.loader.get_code(_API)):
        if step.opname == "IMPORT_NAME":
            module = f"later_plugins.{step.argval}"
        elif step.opname == "IMPORT_FROM":
            found[step.argval] = module
    return found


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
