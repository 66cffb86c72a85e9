"""The runs of one step. ``workflows/redis/lua/lib/workflows.lua`` is the same."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ...jobs.engine.hooks import Owner
from ...jobs.engine.records import DRAFT
from ...jobs.engine.states import LOST_RECORD, Jobs, failure_json
from ...jobs.record import NEVER, Job
from ...streams.listeners import Heard, Listeners
from ..constants import CHORES_PER_STEP
from ..record import RunRecord, StepRecord, job_id
from . import journals
from .records import RunRecords
from .tables import Tables

_RESUMABLE = ("failed", "expired", "cancelled")


class Runs(RunRecords, Owner):
    def __init__(self, jobs: Jobs, tables: Tables) -> None:
        super().__init__(jobs, tables)
        self._working = False
        jobs.owners["step"] = self
        jobs.tickers.append(self._tick)
        jobs.part(Listeners).append(self._hear)

    def work(self, run: RunRecord) -> None:
        """Do as many of the run's chores as this step can afford. The pumps do the rest."""
        if self._working:
            return
        self._working = True
        while run.todo and self.budget > 0 and not self.jobs.over_byte_limit:
            chore, place = self.tables.chores.pop(run.id) or ("", 0)
            if chore and (step := self.step(run, place)):
                self._perform(run, chore, step)
            else:
                self.jobs.note_damage()
            run.todo -= 1
            self.budget -= 1
            self.save(run)
        self._working = False

    def ended(self, job: Job, value: str | None, failure: str | None) -> None:
        run, step = self._of(job)
        if not run or not step or step.state != "launched":
            return
        # A job that succeeded may have returned what cannot be kept.
        state = "failed" if job.state == "succeeded" and failure else job.state
        step.attempt = job.attempt + 1
        self.move(run, step, state, failure or failure_json("Failed", "its host gave no reason"))
        if state == "succeeded":
            self.set_part(run, f"result:{step.place}", value or "null")
            self.set_part(run, f"draft:{step.place}", None)
            self.plan(run, "release", f"below:{step.place}")
            self.work(run)

    def allows(self, job: Job) -> bool:
        job.redelivers = True  # a run outlives its workers; said at each start, since a host's retry resets it
        run = self.get(job.owner["id"]) if job.owner else None
        return not (run and run.stopped)

    def reopen(self, job: Job, late: bool) -> bool:
        run, step = self._of(job)
        if not run or not step or step.state not in _RESUMABLE:
            return False
        self.move(run, step, "launched")
        return True

    def remembers(self, owner: Mapping[str, Any]) -> bool:
        return self.get(owner["id"]) is not None

    def _of(self, job: Job) -> tuple[RunRecord | None, StepRecord | None]:
        if job.owner and (run := self.get(job.owner["id"])):
            return run, self.step(run, job.owner["place"])
        return None, None

    def _perform(self, run: RunRecord, chore: str, step: StepRecord) -> None:
        if chore == "release":
            if step.state != "pending":
                return
            step.left -= 1
            if step.left:
                self.move(run, step, "pending")
            else:
                self._begin(run, step)
        elif chore == "retry":
            if not run.stopped and step.state in _RESUMABLE:
                if step.deadline and step.deadline <= self.now:
                    step.deadline = None
                self._begin(run, step)
        elif step.state == "awaiting":
            self._proceed(run, step)
        elif step.state == "launched" and run.stopped and (job := self.jobs.get(job_id(run.id, step.place))):
            self.jobs.cancel(job)

    def _begin(self, run: RunRecord, step: StepRecord) -> None:
        step.ready = step.ready or self.now
        if step.lifetime:
            step.deadline = max(self.now, step.ready + (step.delay or 0)) + step.lifetime
        self._proceed(run, step)

    def _proceed(self, run: RunRecord, step: StepRecord) -> None:
        """Take a step whose parents have succeeded as far as it can go now."""
        heard = self._heard(run, step.wait_for) if step.wait_for else self.now
        if run.stopped:
            self.move(run, step, "cancelled")
        elif heard <= self.now:
            self._launch(run, step)
        elif step.deadline and step.deadline <= self.now:
            message = f"the event {step.wait_for} did not come before the deadline"
            self.move(run, step, "expired", failure_json("Expired", message))
        else:
            self.move(run, step, "awaiting")
            if (timer := min(heard, step.deadline or NEVER)) < NEVER:
                self.set_timer(f"wait:{run.id}:{step.place}", timer)

    def _launch(self, run: RunRecord, step: StepRecord) -> None:
        if not (draft := self.jobs.readable(self.part(run, f"draft:{step.place}") or None, *DRAFT)):
            self.move(run, step, "failed", LOST_RECORD)
            return
        if step.attempt:
            draft.update(attempt=step.attempt, rerun=True, deadline=None)
        if step.delay and step.ready:
            draft["due"] = step.ready + step.delay
        if step.deadline:
            draft["deadline"] = min(step.deadline, draft.get("deadline") or NEVER)
        self.move(run, step, "launched")
        (self.jobs.rerun if step.attempt else self.jobs.launch)(draft)

    def _heard(self, run: RunRecord, kind: str) -> int:
        return int(self.part(run, f"heard:{kind}") or NEVER)

    def _hear(self, event: Heard) -> None:
        """Of several events of one type, the run keeps the first to come due."""
        run = self.get(event.correlation_id) if event.correlation_id else None
        if not run or not self.part(run, f"waiters:{event.type}") or self._heard(run, event.type) <= event.due:
            return
        self.set_part(run, f"heard:{event.type}", str(event.due))
        self.set_part(run, f"event:{event.type}", event.json)
        if not run.ended:
            self.plan(run, "review", f"waiters:{event.type}")
            self.work(run)

    def _tick(self, _: int) -> int:
        self.flush()
        if (next_time := self.tables.timers.next_due() or NEVER) > self.now:
            return next_time
        for name in self.tables.timers.due(self.now, CHORES_PER_STEP):
            if self.budget <= 0 or self.jobs.over_byte_limit:
                break
            kind, key, *place = name.split(":")
            run = None if kind == "journal" else self.get(key)
            if kind == "journal":
                journals.review(self, key)
            elif run and kind == "run":
                self.work(run)
            elif kind == "run":
                self.clear(key)
            elif run and (step := self.step(run, int(place[0]))) and step.state == "awaiting":
                self._proceed(run, step)
            else:
                self.set_timer(name, None)
            self.budget -= 1
        self.flush()
        return self.tables.timers.next_due() or NEVER
