"""The adapters of the hosts that this process has imported."""

from __future__ import annotations

import sys
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

from .host_api import Adapter

_BUILT_IN = "later_plugins.worker.host"
registered: list[Adapter] = []


def register(adapter: Adapter) -> None:
    registered.append(adapter)


@cache
def _entry_points() -> list[EntryPoint]:
    from importlib.metadata import entry_points

    return list(entry_points(group="later_plugins.hosts"))


def adapters(*, installed: bool = False) -> list[Adapter]:
    """The adapters of the hosts that this process has imported, or of all that are installed."""
    import_module(_BUILT_IN)
    return _load(installed)


def in_job() -> bool:
    """Whether this thread is running a job, on any host."""
    return any(adapter.in_job() for adapter in _load(installed=False))


def _load(installed: bool) -> list[Adapter]:
    for entry in _entry_points():
        if entry.module not in sys.modules and (entry.name in sys.modules or (installed and find_spec(entry.name))):
            entry.load()
    return registered


def has_several_apps() -> bool:
    return sum(adapter.count_apps() for adapter in registered) > 1
