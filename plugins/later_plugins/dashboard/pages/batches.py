"""Batches: their progress, errors and results."""

from __future__ import annotations

from typing import Literal
from urllib.parse import unquote

from werkzeug.wrappers import Response

from ...api import Batch
from ...batches.queries import batch_named, batch_page, condition, error_groups, outcomes, time_left
from ...core.phrases import counted
from ...jobs.queries import filter_of, job_page
from ...rooms.queries import hold_on
from ..downloads import json_lines, spreadsheet
from ..routes import MOST_COUNTED, ROWS, Done, Page, changes, page, reads
from ..visit import Visit


@reads("/batches")
def listing(visit: Visit) -> Page:
    found, more = batch_page(visit.store, ROWS, visit.number("from"))
    rows = [(batch, condition(batch), time_left(batch, visit.now)) for batch in found]
    return page("batches", rows=rows, more=more)


@reads("/batches/batch")
def one(visit: Visit) -> Page:
    batch = batch_named(visit.store, visit.need("id"))
    last = [] if batch.done else job_page(visit.store, filter_of("waiting", batch=batch.name), 1).jobs
    return page(
        "batch",
        batch=batch,
        condition=condition(batch),
        left=time_left(batch, visit.now),
        parent=unquote(batch.parent["id"]) if batch.parent else None,
        hold=hold_on(visit.store, last[0].job, most=MOST_COUNTED) if last else None,
        groups=error_groups(visit.store, batch),
    )


@reads("/batches/download")
def download(visit: Visit) -> Response:
    batch = batch_named(visit.store, visit.need("id"))
    part: Literal["results", "errors"] = "errors" if visit.get("part") == "errors" else "results"
    name, pairs = f"{batch.name}-{part}", outcomes(visit.store, batch, part, peek=True)
    if visit.get("format") != "csv":
        return json_lines(name, ({"key": key, part.removesuffix("s"): value} for key, value in pairs))
    if part == "results":
        return spreadsheet(name, ("key", "result"), pairs)
    return spreadsheet(name, ("key", "type", "message"), ((key, one["type"], one["message"]) for key, one in pairs))


@changes("/batches/retry")
def retry(visit: Visit) -> Done:
    batch = Batch(id=visit.need("id"))
    message = f"Retrying {counted(batch.retry_failed(), 'failed job')} of the batch {batch.id}."
    return Done(message, visit.url("/batches/batch", id=batch.id))


@changes("/batches/cancel")
def cancel(visit: Visit) -> Done:
    before = batch_named(visit.store, visit.need("id"))
    Batch(id=before.name).cancel()
    count = batch_named(visit.store, before.name).cancelled - before.cancelled
    message = f"Cancelled {counted(count, 'member')} of the batch {before.name}."
    return Done(message, visit.url("/batches/batch", id=before.name))
