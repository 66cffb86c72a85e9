"""The adapters of the hosts that this process has imported."""

from __future__ import annotations

import sys
from importlib import import_module
from importlib.util import find_spec

from .host_api import Adapter

_BUILT_IN = "later_plugins.worker.host"
_OF_LIBRARY = {"celery": "later_celery.adapter", "rq": "later_rq.adapter"}
"""By name, since they are built on this package. Entry points would cost a scan of everything that is installed."""
registered: list[Adapter] = []


def register(adapter: Adapter) -> None:
    registered.append(adapter)


def adapters(*, installed: bool = False) -> list[Adapter]:
    """The adapters of the hosts that this process has imported, or of all that are installed."""
    import_module(_BUILT_IN)
    return _load(installed)


def in_job() -> bool:
    """Whether this thread is running a job, on any host."""
    return any(adapter.in_job() for adapter in _load(installed=False))


def _load(installed: bool) -> list[Adapter]:
    for library, module in _OF_LIBRARY.items():
        if module not in sys.modules and (library in sys.modules or (installed and find_spec(library))):
            import_module(module)
    return registered


def has_several_apps() -> bool:
    return sum(adapter.count_apps() for adapter in registered) > 1
