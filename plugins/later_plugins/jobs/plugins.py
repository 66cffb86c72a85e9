"""How a feature joins the job's steps without this layer importing it.

A package beside this one is a plugin if it has a module ``plugin`` with a ``Plugin`` named ``plugin``. Its Lua
joins in the same way, through ``jobs/redis/lua/lib/plugins.lua``.
"""

from __future__ import annotations

import importlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..core.calls import Call
from ..core.host_api import Host
from ..storage.base import Store

if TYPE_CHECKING:
    from ..core.drivers import Sandbox
    from ..storage.sql import Schema
    from ..storage.sqlite import Step
    from .engine.states import Jobs
    from .periodic import PeriodicWork


@dataclass(frozen=True)
class Plugin:
    schema: Schema | None = None
    sql: Callable[[Jobs, Step], object] | None = None
    """Called with a step's ``Jobs`` and transaction, to set ``gate``, ``owners`` and ``tickers``."""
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
