"""``later db``"""

from __future__ import annotations

from importlib import import_module

import click

from ..storage.current import current_store
from .checks.findings import report
from .groups import Actions
from .options import store_options
from .output import json_option


@click.group("db", cls=Actions)
def command() -> None:
    """Look after the store itself."""


@command.command()
@json_option
@store_options()
def check(as_json: bool) -> None:
    """Check the store's integrity and migrations. Exits with 1 on a fault.

    It reads the whole store, and changes nothing.
    """
    store = current_store()
    report(import_module(f"{__package__}.checks.{store.kind}").integrity(store), as_json)
