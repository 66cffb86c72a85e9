"""The live workers, and the queues that wait for them."""

from __future__ import annotations

from collections import Counter, defaultdict

from ...core.broker_words import host_in_words
from ...core.messages import ENDED, Route
from ...diagnosis.queries import worker_of
from ...diagnosis.workers import is_served, queues_of
from ...jobs.queries import filter_of, job_counts, job_page, live_workers, transitions
from ...stats.queries import has_worker
from ..routes import ROWS, Page, page, reads
from ..visit import Visit

_MOST_RUNNING = 500


@reads("/workers")
def listing(visit: Visit) -> Page:
    workers, start = sorted(live_workers(visit.store), key=lambda one: (one.name, one.id)), visit.number("from")
    named = (route for worker in workers for route in worker.routes if Route.parse(route).queue)
    counts = defaultdict[str, Counter[str]](Counter, {route: Counter() for route in named})
    for kind in job_counts(visit.store):
        if kind.state not in ENDED:
            counts[kind.route][kind.state] += kind.count
    queues = [
        (
            Route.parse(route),
            counts[route],
            sum(has_worker(route, [worker]) for worker in workers),
            is_served(route, workers),
        )
        for route in sorted(counts)
    ]
    shown, found = workers[start : start + ROWS], job_page(visit.store, filter_of("running"), _MOST_RUNNING)
    jobs = sorted(((transitions(each)[-1].time, each.job) for each in found.jobs), key=lambda pair: pair[0])
    running = {one.id: [(since, job) for since, job in jobs if worker_of(job, [one])] for one in shown}
    return page(
        "workers",
        workers=[
            (one, host_in_words(one.routes[0]) if one.routes else "", queues_of(one), running[one.id]) for one in shown
        ],
        more=start + ROWS if start + ROWS < len(workers) else None,
        counted_all=found.cursor is None,
        total=len(workers),
        queues=queues,
    )
