"""The live workers, and the queues that wait for them."""

from __future__ import annotations

from collections import Counter, defaultdict

from ...core.broker_words import host_in_words
from ...core.messages import ENDED, Route
from ...diagnosis.workers import is_served, queues_of
from ...jobs.queries import job_counts, live_workers
from ..routes import ROWS, Page, page, reads
from ..visit import Visit


@reads("/workers")
def listing(visit: Visit) -> Page:
    workers, start = sorted(live_workers(visit.store), key=lambda one: (one.name, one.id)), visit.number("from")
    named = (route for worker in workers for route in worker.routes if Route.parse(route).queue)
    counts = defaultdict[str, Counter[str]](Counter, {route: Counter() for route in named})
    for kind in job_counts(visit.store):
        if kind.state not in ENDED:
            counts[kind.route][kind.state] += kind.count
    queues = [
        (Route.parse(route), counts[route], sum(is_served(route, [worker]) for worker in workers))
        for route in sorted(counts)
    ]
    return page(
        "workers",
        workers=[
            (one, host_in_words(one.routes[0]) if one.routes else "", queues_of(one))
            for one in workers[start : start + ROWS]
        ],
        more=start + ROWS if start + ROWS < len(workers) else None,
        total=len(workers),
        queues=queues,
    )
