"""The batches of one step. ``batches/redis/lua/lib`` is the same."""

from __future__ import annotations

from ...core.records import compact, to_json
from ...jobs.engine.records import DRAFT
from ...jobs.engine.states import Jobs, failure_json
from ...jobs.record import NEVER, Job
from ..constants import OPEN_FOR
from ..record import BatchRecord
from .tables import Tables


class Batches:
    def __init__(self, jobs: Jobs, tables: Tables) -> None:
        self.jobs, self.tables, self._now = jobs, tables, jobs.now
        self._batches: dict[str, BatchRecord | None] = {}
        self._changed: dict[str, BatchRecord] = {}

    def get(self, batch_id: str, uid: str | None = None) -> BatchRecord | None:
        """With ``uid``, only the very batch that was meant, not a later one of the same id."""
        if batch_id not in self._batches:
            stored = self.tables.batches.load(batch_id)
            self._batches[batch_id] = self.jobs.loaded(BatchRecord, stored)
            if stored and not self._batches[batch_id] and not self.jobs.checking:
                self.tables.batches.delete(batch_id)  # the repair deletes its members
        batch = self._batches[batch_id]
        if batch and batch.done and batch.expires <= self._now:
            self.delete(batch)
            return None
        return batch if batch and uid in (None, batch.uid) else None

    def of(self, job: Job) -> BatchRecord | None:
        return self.get(job.owner["id"], job.owner["uid"]) if job.owner else None

    def parent_of(self, batch: BatchRecord) -> BatchRecord | None:
        return self.get(batch.parent["id"], batch.parent["uid"]) if batch.parent else None

    def save(self, batch: BatchRecord) -> None:
        self._batches[batch.id] = self._changed[batch.id] = batch

    def delete(self, batch: BatchRecord) -> None:
        self.tables.batches.delete(batch.id)
        self.tables.callbacks.delete(batch.uid)
        self.tables.members.discard(batch.uid)
        self._batches[batch.id] = None
        self._changed.pop(batch.id, None)

    def count(
        self,
        batch: BatchRecord,
        key: str,
        state: str,
        value: str | None = None,
        failure: str | None = None,
        rerun: str | None = None,
    ) -> str:
        """Count one member's end. ``failure`` decides, since a success may have returned what cannot be kept."""
        state = state if state == "cancelled" else "failed" if failure else "succeeded"
        setattr(batch, state, getattr(batch, state) + 1)
        if state != "cancelled":
            self.tables.members.end(batch.uid, key, value, failure, rerun)
            batch.largest = max(batch.largest, len(failure or value or ""))
        if state == "failed" and batch.max_failures is not None and batch.failed > batch.max_failures:
            self.stop(batch, leave_open=True)
        self.settle(batch)
        return state

    def settle(self, batch: BatchRecord) -> None:
        """End the batch if it is closed and every member has ended."""
        self.save(batch)
        if batch.done or batch.open or batch.sweep or batch.pending:
            return
        batch.done, batch.read, batch.expires = True, False, self._now + batch.keep_unread
        failure = None
        if batch.aborted:
            failure = failure_json("BatchAborted", batch.aborted)
        elif batch.failed:
            failure = failure_json("BatchFailed", f"{batch.failed} of its {batch.total} members failed")
        state = "failed" if failure else "cancelled" if batch.stopped or batch.cancelled else "succeeded"
        if not batch.announced:
            batch.announced, batch.failed_callbacks = True, {}
            self._launch_callback(batch, "on_complete")
            if state == "succeeded":
                self._launch_callback(batch, "on_success")
        if batch.aborted and batch.excused and not batch.failed:
            state, failure = "succeeded", None
        if parent := self.parent_of(batch):
            batch.counted = self.count(parent, batch.name, state, failure=failure)
        self.jobs.notify(f"batch:{batch.id}")

    def reopen(self, batch: BatchRecord, changes: bool = False) -> None:
        """Make an ended batch, and those above it, unfinished again. If it ``changes``, its callbacks run again."""
        parent = self.parent_of(batch)
        if parent and batch.counted:
            setattr(parent, batch.counted, getattr(parent, batch.counted) - 1)
            batch.counted = None
            self.tables.members.forget_error(parent.uid, batch.name)
        if parent and (batch.done or (changes and batch.announced)):
            self.reopen(parent, changes)
        batch.done, batch.announced = False, batch.announced and not changes
        self.save(batch)

    def hold_open(self, batch: BatchRecord) -> None:
        self.reopen(batch)
        batch.open, batch.expires, batch.excused = True, self._now + OPEN_FOR, False

    def close(self, batch: BatchRecord, aborted: str | None) -> None:
        if batch.aborted and not aborted:
            self.reopen(batch, changes=True)
        batch.open, batch.aborted = False, aborted
        self.settle(batch)

    def stop(self, batch: BatchRecord, leave_open: bool = False) -> None:
        """Cancel what has not started. Until the sweep reaches them, members are refused at their start."""
        if batch.done:
            return
        if not batch.stopped:
            batch.stopped, batch.sweep = True, {"kind": "cancel", "next": 0, "stop": batch.total}
        batch.open = batch.open and leave_open
        self.save(batch)

    def retry(self, batch: BatchRecord) -> int:
        """Start the rerun of failed members, or else of failed callbacks. Returns how many there are."""
        self.save(batch)
        if batch.failed:
            self.reopen(batch, changes=self.tables.members.has_reruns(batch.uid))
            batch.stopped, batch.sweep = False, {"kind": "retry", "next": 0, "stop": batch.total}
            return batch.failed
        names = sorted(batch.failed_callbacks)
        for name in names:
            self._launch_callback(batch, name)
        return len(names)

    def forget_failure(self, batch: BatchRecord, key: str) -> bool:
        if not self.tables.members.forget_error(batch.uid, key):
            return False
        batch.failed -= 1
        self.reopen(batch, changes=True)
        return True

    def _launch_callback(self, batch: BatchRecord, name: str) -> None:
        batch.failed_callbacks.pop(name, None)
        stored = self.tables.callbacks.draft(batch.uid, name)
        if draft := self.jobs.readable(stored, *DRAFT):
            batch.launched += 1
            owner = {"kind": "callback", "id": batch.id, "uid": batch.uid, "key": name}
            self.jobs.launch(draft | {"id": f"{batch.uid}-{batch.launched}", "owner": owner})
        elif stored is not None:
            batch.failed_callbacks[name] = True

    def flush(self) -> None:
        for batch in self._changed.values():
            batch.timer = self._now if batch.sweep else batch.expires if batch.open or batch.done else NEVER
            self.jobs.wake_at(batch.timer)
            self.tables.batches.save(batch.id, batch.timer, to_json(compact(batch)))
        self._changed.clear()
