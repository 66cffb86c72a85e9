"""Workflow runs, and the graph of each."""

from __future__ import annotations

from collections import Counter

from werkzeug.exceptions import BadRequest

from ...api import WorkflowRun
from ...core.phrases import counted
from ...core.text import choice
from ...workflows.queries import run_page
from .. import graph
from ..routes import ROWS, Done, Page, changes, page, reads
from ..visit import Visit

_STATES = ("running", "succeeded", "failed", "cancelled")


@reads("/workflows")
def listing(visit: Visit) -> Page:
    if (state := choice(visit.get("state")) or None) not in (None, *_STATES):
        raise BadRequest(f"A run's state is one of {', '.join(_STATES)}.")
    runs, more = run_page(visit.store, ROWS, visit.number("from"), search=visit.get("search").strip(), state=state)
    return page("workflows", runs=runs, more=more, state=state, states=_STATES)


@reads("/workflows/run")
def one(visit: Visit) -> Page:
    run = WorkflowRun(visit.need("id")).status()
    counts = Counter(run.states.values())
    return page("workflow", run=run, counts=counts, drawing=graph.draw(run.steps), size=(graph.WIDTH, graph.HEIGHT))


@changes("/workflows/retry")
def retry(visit: Visit) -> Done:
    run = WorkflowRun(visit.need("id"))
    return Done(f"Retrying {counted(run.retry(), 'step')} of the run {run.id}.", visit.url("/workflows/run", id=run.id))


@changes("/workflows/cancel")
def cancel(visit: Visit) -> Done:
    run = WorkflowRun(visit.need("id"))
    message = f"Cancelled the run {run.id}." if run.cancel() else f"The run {run.id} had already ended."
    return Done(message, visit.url("/workflows/run", id=run.id))
