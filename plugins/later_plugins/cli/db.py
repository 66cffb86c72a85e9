"""``later db``"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain

import click

from ..core import hosts
from ..health.checks import integrity
from ..health.finding import Finding
from ..repair.walk import walk
from ..storage.base import Store
from ..storage.current import current_store
from .checks.findings import report
from .groups import Actions
from .options import imported_apps, store_options
from .output import json_option

_MOST_SHOWN = 20


@click.group("db", cls=Actions)
def command() -> None:
    """Look after the store itself."""


@command.command()
@click.option("--repair", is_flag=True, help="Mend what lost records have left wrong. Workers may keep running.")
@json_option
@store_options()
def check(repair: bool, as_json: bool) -> None:
    """Check the store's integrity, migrations and records. Exits with 1 on a fault.

    It reads the whole store. Without --repair it changes no record, except that expired ones are deleted.
    """
    store = current_store()
    found = integrity(store)
    if all(finding.level in ("ok", "skipped") for finding in found):
        found += _records(store, repair)
    report(found, as_json)


def _records(store: Store, repair: bool) -> Iterator[Finding]:
    host, damage = hosts.default_host() if repair and imported_apps() else None, list[str]()
    for one in chain.from_iterable(walk(store, repair=repair)):
        damage.append(str(one))
        if host:
            one.tell(store, host)
    if not damage:
        yield Finding("records", "ok", "every record can be read, and agrees with the indexes and counts")
    elif repair:
        yield from (Finding("records", "warning", f"repaired: {one}") for one in damage)
    else:
        fix = "something changed or deleted the store's records: stop that, then run `later db check --repair`"
        fix += " with --app, so that Celery or RQ is told of each job that is lost"
        more = [f"and {len(damage) - _MOST_SHOWN:,} more"] if len(damage) > _MOST_SHOWN else []
        yield Finding("records", "fault", ". ".join([*damage[:_MOST_SHOWN], *more]), fix)
