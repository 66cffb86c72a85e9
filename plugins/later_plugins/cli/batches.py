"""``later batches``"""

from __future__ import annotations

import click

from ..api import Batch, BatchResults
from ..batches.queries import BatchRecord, all_batches, batch_named, condition, outcomes
from ..core.phrases import counted, relative
from ..storage.current import current_store
from .batch_views import document
from .errors import Mistake
from .groups import Actions
from .options import store_options
from .output import json_option, print_fields, print_json, say, state
from .paging import Page, page_options

_COUNTS = ("total", "succeeded", "failed", "cancelled", "pending")
_id_argument = click.argument("batch_id", metavar="ID")


@click.group("batches", cls=Actions)
def command() -> None:
    """List, watch, read, retry or cancel batches. With no action, list them."""


@command.command("list")
@page_options
@store_options()
def list_batches(page: Page) -> None:
    """List batches, newest first."""

    now = current_store().now()

    def row(batch: BatchRecord) -> list[object]:
        counts = (getattr(batch, name) for name in _COUNTS)
        return [batch.name, state(condition(batch)), *counts, relative(batch.created, now)]

    found = page.ordered(all_batches(current_store()), lambda batch: (-batch.created, batch.id))
    page.show(found, ["id", "state", *_COUNTS, "created"], row, document, "No batches.")


@command.command()
@_id_argument
@json_option
@store_options()
def show(batch_id: str, as_json: bool) -> None:
    """Show one batch."""
    batch = _read(batch_id)
    found = document(batch)
    if as_json:
        print_json(found)
        return
    print_fields(
        {name: found[name] for name in ("id", "state", *_COUNTS, "parent", "created")}
        | {"state": state(found["state"]), "aborted": batch.aborted, "kept until": found["kept_until"]}
        | {"failed callbacks": ", ".join(found["failed_callbacks"]) or None}
    )


@command.command()
@_id_argument
@click.option("--timeout", metavar="DURATION", help="Give up after this long.")
@store_options()
def watch(batch_id: str, timeout: str | None) -> None:
    """Follow a batch to its end. Exits with 1 unless it succeeds."""
    status = BatchResults(_read(batch_id).name).wait(timeout, progress=True)
    counts = f"{status.succeeded:,} succeeded, {status.failed:,} failed, {status.cancelled:,} cancelled"
    say(counts + ("; the batch was aborted" if status.aborted else ""))
    if status.succeeded < status.total or status.aborted:
        click.get_current_context().exit(1)


@command.command()
@_id_argument
@click.option("--errors", is_flag=True, help="Print the failures in place of the results.")
@click.option("--json", is_flag=True, hidden=True, expose_value=False)
@store_options()
def results(batch_id: str, errors: bool) -> None:
    """Print the results so far, as JSON lines."""
    for key, value in outcomes(current_store(), _read(batch_id), "errors" if errors else "results"):
        print_json({"key": key, "error" if errors else "result": value})


@command.command()
@_id_argument
@store_options()
def retry(batch_id: str) -> None:
    """Run the failed members again, or else the failed callbacks."""
    batch = Batch(id=batch_id)
    if not (count := batch.retry_failed()):
        raise Mistake(f"the batch {batch.id!r} has no failed job to retry")
    say(f"Retrying {counted(count, 'job')} of {batch.id}")


@command.command()
@_id_argument
@store_options()
def cancel(batch_id: str) -> None:
    """Cancel every member that has not started."""
    before = _read(batch_id)
    if before.done:
        raise Mistake(f"the batch {before.name!r} has ended, so there is nothing to cancel")
    Batch(id=before.name).cancel()
    after = _read(batch_id)
    left = f"; {after.pending:,} had started and will finish" if after.pending else ""
    say(f"Cancelled {counted(after.cancelled - before.cancelled, 'member')} of {after.name}{left}")


def _read(batch_id: str) -> BatchRecord:
    return batch_named(current_store(), batch_id)
