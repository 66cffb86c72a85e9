"""The work that is spread over many steps: cancelling or retrying members, expiry, and deleting members."""

from __future__ import annotations

from typing import Any

from ...jobs.engine.records import DRAFT
from ...jobs.record import NEVER
from ..constants import MEMBERS_PER_TICK
from ..record import BatchRecord
from .batches import Batches


def work(batches: Batches) -> int:
    """Do a bounded share of the sweeps and expiries that are due, and return when there is more."""
    jobs, tables, budget = batches.jobs, batches.tables, MEMBERS_PER_TICK
    batches.flush()
    for batch in filter(None, map(batches.get, tables.batches.due(jobs.now))):
        if jobs.over_byte_limit:
            break
        if batch.sweep and budget > 0:
            budget -= _sweep(batches, batch, batch.sweep, budget)
        elif batch.open and batch.expires <= jobs.now:
            batches.close(batch, "it was left open for a day")
    batches.flush()
    if uid := tables.members.next_discarded():
        tables.members.delete_some(uid, jobs.share_to_delete)
        if not jobs.over_byte_limit:
            tables.members.forget_discarded(uid)
        return jobs.now
    return tables.batches.next_due() or NEVER


def _sweep(batches: Batches, batch: BatchRecord, sweep: dict[str, Any], budget: int) -> int:
    """Returns how many members it passed."""
    start: int = sweep["next"]
    stop: int = min(start + budget, sweep["stop"])
    for position, member in enumerate(batches.tables.members.between(batch.uid, start, stop), start):
        if batches.jobs.over_byte_limit:
            stop = position
            break
        if batch.sweep is sweep:  # a member's end can start another
            _sweep_member(batches, batch, sweep["kind"], *member)
    sweep["next"] = stop
    if batch.sweep is sweep and stop == sweep["stop"]:
        batch.sweep = None
    batches.settle(batch)
    return stop - start


def _sweep_member(batches: Batches, batch: BatchRecord, kind: str, key: str, job_id: str, child_id: str | None) -> None:
    jobs = batches.jobs
    if child_id:
        child = batches.get(child_id)
        if child and batches.parent_of(child) is batch:
            if kind == "cancel":
                batches.stop(child)
            elif child.counted == "failed":
                child.excused = True
                batches.reopen(child)
                batches.retry(child)
                batches.settle(child)
    elif kind == "cancel":
        job = jobs.get(job_id)
        if job and batches.of(job) is batch:
            jobs.cancel(job)
    else:
        draft = jobs.readable(batches.tables.members.rerun(batch.uid, key), *DRAFT)
        if draft and batches.forget_failure(batch, key):
            jobs.rerun(draft)
