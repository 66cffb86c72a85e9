"""The steps of ``BatchStore``. Each may be run again from scratch, and has its twin, with its guarantee, in Lua."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from ...jobs.engine.states import Jobs
from ..constants import MOST_DEPTH, RESULT_BYTES_PER_STEP, RESULTS_PER_STEP
from ..record import BatchRecord, Member
from . import sweeps
from .batches import Batches


def open_batch(
    jobs: Jobs, batch: Mapping[str, Any], options: Mapping[str, int], callbacks: Mapping[str, str], opener: str | None
) -> str | None:
    batches = jobs.part(Batches)
    member = jobs.get(opener) if opener else None
    parent = batches.of(member) if member else None
    record = batches.get(batch["id"])
    if record is None:
        record = BatchRecord(**batch, created=jobs.now)
        if parent and (refusal := _add_child(batches, parent, record)):
            return refusal
    is_child = parent is not None and batches.parent_of(record) is parent
    if record.stopped and not (is_child and parent and parent.stopped):
        return "stopped"
    if member and is_child:
        others = filter(None, map(batches.get, member.opened or ()))
        member.opened = [record.id, *(other.id for other in others if other.open and other is not record)]
        jobs.save(member)
    vars(record).update(options)
    batches.tables.callbacks.set(record.uid, callbacks)
    batches.hold_open(record)
    return "child" if is_child else None


def _add_child(batches: Batches, parent: BatchRecord, child: BatchRecord) -> str | None:
    """Returns why it cannot be added, if it cannot."""
    if parent.depth >= MOST_DEPTH:
        return "depth"
    if batches.tables.members.id_of(parent.uid, child.name):
        return "taken"
    batches.reopen(parent, changes=True)
    batches.tables.members.add(parent.uid, parent.total, child.name, child=child.id)
    parent.total += 1
    child.parent = {"id": parent.id, "uid": parent.uid}
    child.depth, child.stopped = parent.depth + 1, parent.stopped
    return None


def add(jobs: Jobs, batch_id: str, members: Sequence[Member], filling: bool) -> dict[str, Any] | None:
    batches = jobs.part(Batches)
    if (batch := batches.get(batch_id)) is None:
        return None
    if filling and not batch.stopped:
        batches.hold_open(batch)
    ids, launches, table = [], [], batches.tables.members
    jobs.outbox.drafted = {draft["id"] for _, draft in members}
    for key, draft in members:
        known = table.id_of(batch.uid, key or draft["id"])
        clashes = key and known == key and not table.is_child(batch.uid, key)
        ids.append("" if clashes else known or draft["id"])
        if not known:
            table.add(batch.uid, batch.total, key or draft["id"], job=draft["id"])
            batch.total += 1  # all are counted first, since one may end as it is launched
            launches.append(draft | {"owner": {"kind": "member", "id": batch.id, "uid": batch.uid, "key": key}})
    if launches and not batch.stopped:
        batches.reopen(batch, changes=True)
    for draft in launches:
        if batch.stopped:
            jobs.finish(jobs.create(draft), "cancelled")
        else:
            jobs.launch(draft)
    return {"ids": ids, "workers": jobs.outbox.workers(members[-1].draft["route"])}


def change(jobs: Jobs, batch_id: str, action: str | None, aborted: str | None) -> dict[str, Any]:
    batches, count = jobs.part(Batches), 0
    batch = batches.get(batch_id)
    if batch and action == "close":
        batches.close(batch, aborted)
    elif batch and action == "cancel":
        batches.stop(batch)
        batches.settle(batch)
    elif batch and action == "retry":
        count = batches.retry(batch)
    elif batch and action == "clear":
        parent = None if batch.counted else batches.parent_of(batch)
        batches.delete(batch)
        if parent:
            batches.count(parent, batch.name, "cancelled")
        jobs.notify(f"batch:{batch.id}")
    return {"found": batch is not None, "count": count, "more": sweeps.work(batches) <= jobs.now}


def status(jobs: Jobs, batch_id: str) -> BatchRecord | None:
    return jobs.part(Batches).get(batch_id)


def read(jobs: Jobs, batch_id: str, part: str, start: int, peek: bool) -> dict[str, Any] | None:
    """The ``values`` are JSON text, so that a store can decode them after its transaction."""
    batches = jobs.part(Batches)
    if (batch := batches.get(batch_id)) is None:
        return None
    if batch.done and not batch.read and part == "results" and not peek:
        failed = batch.failed or batch.aborted or batch.failed_callbacks
        batch.read, batch.expires = True, max(jobs.now + batch.keep, batch.expires if failed else 0)
        batches.save(batch)
    if not (batch.succeeded if part == "results" else batch.failed):
        return {"values": "{}", "next": None}
    stop = start + max(min(RESULTS_PER_STEP, RESULT_BYTES_PER_STEP // (batch.largest or 1)), 1)
    values = batches.tables.members.outcomes(batch.uid, part, start, stop)
    return {"values": values, "next": stop if stop < batch.total else None}


def page(jobs: Jobs, after: str) -> tuple[list[BatchRecord], str | None]:
    """Some of all the batches, and where to go on from, if anywhere."""
    batches = jobs.part(Batches)
    ids = batches.tables.batches.page(after)
    return list(filter(None, map(batches.get, ids))), ids[-1] if ids else None
