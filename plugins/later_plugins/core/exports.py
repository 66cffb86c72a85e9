"""Public names that are imported at first use, so that importing one part of a package does not cost the rest."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any

_SHARED = "later_plugins.api"

names_in_use: set[str] = set()


def lazy_exports(
    package: str, own: Mapping[str, str], on_use: Callable[[], None] = lambda: None
) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """A package's ``__getattr__`` and ``__dir__``: the shared names, and its ``own`` with the module of each."""

    def names() -> list[str]:
        return sorted({*import_module(_SHARED).__all__, *own})

    def get(name: str) -> Any:
        if name == "__all__":
            return names()
        if name.startswith("_") or not (name in own or name in names()):
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        on_use()
        names_in_use.add(name)
        return getattr(import_module(own.get(name, _SHARED), package), name)

    return get, names
