"""``later doctor``"""

from __future__ import annotations

import pkgutil
from functools import cache

import click

from ..core.broker_words import host_name
from ..core.messages import Route
from ..diagnosis.checks import UNUSABLE, findings
from ..storage.current import current_store
from .app_hosts import app_host
from .checks.findings import report
from .checks.gates import gates
from .options import imported_apps, store_options
from .output import json_option


@click.command("doctor")
@json_option
@store_options()
def command(as_json: bool) -> None:
    """Look for faults in the store, the workers and the rooms, and say how to fix each. Exits with 1 on a fault.

    With --app it also asks the app's broker for workers that run without later-plugins, and so ignore limits.
    """
    store = current_store()
    broker = cache(lambda: app_host(store).broker)

    def exists(task: str, route: str) -> bool:
        is_ours = imported_apps() and host_name(route) in ("rq", "local") and Route.parse(route).broker == broker()
        return not is_ours or "." not in task or _can_import(task)

    found = findings(store, exists=exists)
    report(found if UNUSABLE in found else [*found, *gates(store)], as_json)


@cache
def _can_import(task: str) -> bool:
    """As a worker of RQ or plain Python would. A name with no dot is a method of one of RQ's pickled objects."""
    try:
        pkgutil.resolve_name(task)
    except Exception:  # whatever its module raises, it would raise in a worker too
        return False
    return True
