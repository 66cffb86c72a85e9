"""How a feature joins the job's steps without this layer importing it.

A package beside this one is a plugin if it has a module ``plugin`` with a ``Plugin`` named ``plugin``.
"""

from __future__ import annotations

import importlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from ..core.calls import Call
from ..core.drivers import Sandbox
from ..core.host_api import Host
from ..storage.base import Store
from ..storage.scripts import Script
from ..storage.sql import Schema

if TYPE_CHECKING:
    from .engine.states import Jobs

RECORDS_LIBRARY = Path(__file__).parent / "redis" / "lua" / "lib" / "1_records.lua"


class PeriodicWork(Protocol):
    """Work that a pump does in Python, between its steps."""

    def beat(self) -> None:
        """Called when the pump starts and three times a lease."""

    def tick(self) -> int | None:
        """Do a bounded share of what is due, and return the milliseconds until there is more."""


@dataclass(frozen=True)
class Plugin:
    lua: Sequence[Path] = ()
    """Libraries for every script that moves jobs. They fill in ``Gate``, ``Owners``, ``Tickers`` and ``Purgers``."""
    provides: Sequence[str] = ()
    """``gate``, and the kinds of owner that its libraries define. They are loaded when a step needs one of these."""
    schema: Schema | None = None
    sqlite: Callable[[Jobs], object] | None = None
    """The same for SQLite: called with each step's ``Jobs``, to set its ``gate``, ``owners`` and ``tickers``."""
    periodic: Callable[[Store, Host], PeriodicWork] | None = None
    prepare: Callable[[Call], Mapping[str, Any]] | None = None
    """Fields to add to the draft of a call."""
    revive: Callable[[Any], Any] | None = None
    """Turns a first argument that the plugin packed back into what the job is given, and leaves any other alone."""
    isolate: Callable[[Sandbox], None] | None = None
    """Called as the ``later`` fixture starts, to keep what a test declares from reaching the next."""


@cache
def plugins() -> tuple[Plugin, ...]:
    package = Path(__file__).parent.parent
    names = sorted(path.parent.name for path in package.glob("*/plugin.py"))
    return tuple(importlib.import_module(f"{package.name}.{name}.plugin").plugin for name in names)


@cache
def _revivers() -> tuple[Callable[[Any], Any], ...]:
    return tuple(plugin.revive for plugin in plugins() if plugin.revive)


def revived(args: Sequence[Any]) -> Sequence[Any]:
    """A job's positional arguments as its body and its rooms see them."""
    for revive in _revivers() if args else ():
        args = (revive(args[0]), *args[1:])
    return args


def job_libraries(folder: Path | None = None) -> list[Path | str]:
    """A script of ``folder`` defines the libraries of other plugins only when its step needs them."""
    parts: list[Path | str] = [*sorted(RECORDS_LIBRARY.parent.glob("*.lua"))]
    deferred: list[Path | str] = []
    for plugin in plugins():
        if folder and plugin.provides and not plugin.lua[0].is_relative_to(folder):
            deferred += [f"' {' '.join(plugin.provides)} ', function()", *plugin.lua, "end,"]
        else:
            parts += plugin.lua
    return [*parts, "deferred = {", *deferred, "}"]


class JobScripts:
    """The scripts of a folder, as attributes, each with the job libraries and those of every plugin."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def __getattr__(self, name: str) -> Script:
        if name.startswith("_"):
            raise AttributeError(name)
        script = self.__dict__[name] = Script(self._folder / f"{name}.lua", partial(job_libraries, self._folder))
        return script
