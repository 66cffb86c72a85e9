"""``later doctor``"""

from __future__ import annotations

from collections.abc import Iterator

import click

from ..diagnosis import flow
from ..diagnosis.workers import LATE
from ..health.checks import health
from ..health.finding import Finding
from ..jobs import queries
from ..rooms.queries import waiting_by_route
from ..storage.base import Store
from ..storage.current import current_store
from .checks.findings import report
from .checks.gates import gates
from .options import store_options
from .output import json_option


@click.command("doctor")
@json_option
@store_options()
def command(as_json: bool) -> None:
    """Look for faults in the store and the workers, and say how to fix each. Exits with 1 on a fault.

    With --app it also asks the app's broker for workers that run without later-plugins, and so ignore limits.
    """
    report(_findings(current_store()), as_json)


def _findings(store: Store) -> Iterator[Finding]:
    own = health(store)
    yield from own
    if any(finding.level == "fault" and finding.check not in ("persistence", "writes") for finding in own):
        yield Finding("jobs", "skipped", "workers and jobs are checked once the store can be used")
        return
    now, workers = store.now(), queries.live_workers(store)
    totals, backlog, waiting = queries.totals(store, now - LATE), queries.backlog(store), waiting_by_route(store)
    yield flow.pumps(workers, totals)
    yield flow.overdue(workers, totals, now)
    yield from flow.queues(workers, backlog, waiting)
    yield from gates(store, workers, backlog, waiting)
