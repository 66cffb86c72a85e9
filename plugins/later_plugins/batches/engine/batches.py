"""The batches of one step. ``batches/redis/lua/lib`` is the same."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ...core.durations import DAY
from ...core.records import compact, to_json
from ...jobs.engine.hooks import Owner
from ...jobs.engine.records import DRAFT
from ...jobs.engine.states import Jobs, failure_json
from ...jobs.record import NEVER, Draft, Job
from ...jobs.sql.steps import delete_some
from ...storage.sql import Queries
from ...storage.sqlite import Step
from ..record import BatchRecord

SQL = Queries(Path(__file__).parent.parent / "sql" / "batches.sql")
_OPEN_FOR = DAY
_SWEEP = 200


class Batches:
    def __init__(self, jobs: Jobs, step: Step) -> None:
        self.jobs, self._step, self._now = jobs, step, jobs.now
        self._batches: dict[str, BatchRecord | None] = {}
        self._changed: dict[str, BatchRecord] = {}
        jobs.owners.update(member=_Members(self), callback=_Callbacks(self))
        jobs.tickers.append(lambda _: self.work())
        jobs.at_commit.append(self._flush)

    def get(self, batch_id: str, uid: str | None = None) -> BatchRecord | None:
        """With ``uid``, only the very batch that was meant, not a later one of the same id."""
        if batch_id not in self._batches:
            stored = self._step.value(SQL.load, (batch_id,))
            self._batches[batch_id] = self.jobs.loaded(BatchRecord, stored)
            if stored and not self._batches[batch_id] and not self.jobs.checking:
                self._step.execute(SQL.delete, (batch_id,))  # the repair deletes its members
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
        self._step.execute(SQL.delete, (batch.id,))
        self._step.execute(SQL.delete_callbacks, (batch.uid,))
        self._step.execute(SQL.discard, (batch.uid,))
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
            self._step.execute(SQL.end_member, (value, failure, rerun, batch.uid, key))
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
        self._step.notify(f"batch:{batch.id}")

    def reopen(self, batch: BatchRecord, changes: bool = False) -> None:
        """Make an ended batch, and those above it, unfinished again. If it ``changes``, its callbacks run again."""
        parent = self.parent_of(batch)
        if parent and batch.counted:
            setattr(parent, batch.counted, getattr(parent, batch.counted) - 1)
            batch.counted = None
            self._step.execute(SQL.forget_error, (parent.uid, batch.name))
        if parent and (batch.done or (changes and batch.announced)):
            self.reopen(parent, changes)
        batch.done, batch.announced = False, batch.announced and not changes
        self.save(batch)

    def hold_open(self, batch: BatchRecord) -> None:
        self.reopen(batch)
        batch.open, batch.expires, batch.excused = True, self._now + _OPEN_FOR, False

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
            self.reopen(batch, changes=bool(self._step.value(SQL.has_reruns, (batch.uid,))))
            batch.stopped, batch.sweep = False, {"kind": "retry", "next": 0, "stop": batch.total}
            return batch.failed
        names = sorted(batch.failed_callbacks)
        for name in names:
            self._launch_callback(batch, name)
        return len(names)

    def forget_failure(self, batch: BatchRecord, key: str) -> bool:
        if not self._step.execute(SQL.forget_error, (batch.uid, key)).rowcount:
            return False
        batch.failed -= 1
        self.reopen(batch, changes=True)
        return True

    def work(self) -> int:
        """Do a bounded share of the sweeps and expiries that are due, and return when there is more."""
        self._flush()
        budget = _SWEEP
        for batch in filter(None, map(self.get, self._step.column(SQL.due, (self._now,)))):
            if self.jobs.heavy:
                break
            if (sweep := batch.sweep) and budget > 0:
                stop = min(sweep["next"] + budget, sweep["stop"])
                members = self._step.execute(SQL.members, (batch.uid, sweep["next"], stop)).fetchall()
                for position, member in enumerate(members, sweep["next"]):
                    if self.jobs.heavy:
                        stop = position
                        break
                    if batch.sweep is sweep:
                        self._sweep_member(batch, sweep["kind"], *member)
                budget, sweep["next"] = budget - (stop - sweep["next"]), stop
                if batch.sweep is sweep and stop == sweep["stop"]:
                    batch.sweep = None
                self.settle(batch)
            elif batch.open and batch.expires <= self._now:
                self.close(batch, "it was left open for a day")
        self._flush()
        if uid := self._step.value(SQL.trash):
            if not delete_some(self.jobs, self._step, SQL.member_sizes, SQL.delete_member, uid):
                self._step.execute(SQL.empty_trash, (uid,))
            return self._now
        return int(self._step.value(SQL.next_time) or NEVER)

    def _sweep_member(self, batch: BatchRecord, kind: str, key: str, job_id: str, child_id: str | None) -> None:
        if child_id:
            child = self.get(child_id)
            if child and self.parent_of(child) is batch:
                if kind == "cancel":
                    self.stop(child)
                elif child.counted == "failed":
                    child.excused = True
                    self.reopen(child)
                    self.retry(child)
                    self.settle(child)
        elif kind == "cancel":
            job = self.jobs.get(job_id)
            if job and self.of(job) is batch:
                self.jobs.cancel(job)
        elif (draft := self._draft(SQL.rerun, batch, key)) and self.forget_failure(batch, key):
            self.jobs.rerun(draft)

    def _launch_callback(self, batch: BatchRecord, name: str) -> None:
        batch.failed_callbacks.pop(name, None)
        if draft := self._draft(SQL.callback, batch, name):
            batch.launched += 1
            owner = {"kind": "callback", "id": batch.id, "uid": batch.uid, "key": name}
            self.jobs.launch(draft | {"id": f"{batch.uid}-{batch.launched}", "owner": owner})
        elif self._step.value(SQL.callback, (batch.uid, name)) is not None:
            batch.failed_callbacks[name] = True

    def _draft(self, query: str, batch: BatchRecord, name: str) -> Draft | None:
        return self.jobs.readable(self._step.value(query, (batch.uid, name)), *DRAFT)

    def _flush(self) -> None:
        for batch in self._changed.values():
            batch.timer = self._now if batch.sweep else batch.expires if batch.open or batch.done else NEVER
            self.jobs.wake_at(batch.timer)
            self._step.execute(SQL.save, (batch.id, batch.timer, to_json(compact(batch))))
        self._changed.clear()


def _key(job: Job) -> str:
    return str((job.owner or {}).get("key") or job.id)


class _Members(Owner):
    def __init__(self, batches: Batches) -> None:
        self._batches = batches

    def ended(self, job: Job, value: str | None, failure: str | None) -> None:
        batches = self._batches
        for child in filter(None, map(batches.get, job.opened or ())):
            if child.open:
                child.excused = job.state == "succeeded"
                batches.close(child, "its block did not run to the end")
        if batch := batches.of(job):
            batches.count(batch, _key(job), job.state, value, failure, failure and to_json(batches.jobs.redraft(job)))

    def allows(self, job: Job) -> bool:
        own = batch = self._batches.of(job)
        while batch and not batch.stopped:
            batch = self._batches.parent_of(batch)
        # A parent stopped by max_failures does not stop a child that was retried since.
        return batch is None or (batch is not own and not batch.sweep)

    def reopen(self, job: Job, late: bool) -> bool:
        batch = self._batches.of(job)
        if batch is None or not self._batches.forget_failure(batch, _key(job)):
            return False
        # A late success lifts only the stop that its own failure caused, and never a cancel.
        if batch.sweep is None and (not late or batch.failed == batch.max_failures):
            batch.stopped = False
        return True

    def remembers(self, owner: Mapping[str, Any]) -> bool:
        return self._batches.get(owner["id"], owner["uid"]) is not None


class _Callbacks(Owner):
    def __init__(self, batches: Batches) -> None:
        self._batches = batches

    def ended(self, job: Job, value: str | None, failure: str | None) -> None:
        if batch := self._batches.of(job):
            batch.failed_callbacks.pop(_key(job), None)
            if job.state in ("failed", "expired"):
                batch.failed_callbacks[_key(job)] = True
                if batch.done:  # it may have read the results before it failed
                    batch.expires = max(batch.expires, self._batches.jobs.now + batch.keep_unread)
            self._batches.save(batch)
