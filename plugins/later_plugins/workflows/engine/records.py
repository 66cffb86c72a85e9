"""The records, parts, chores and timers of runs. A run's record is read once and written once in a step."""

from __future__ import annotations

import re

from ...core.records import compact, to_json
from ...jobs.engine.states import Jobs
from ..constants import CHORES_PER_STEP
from ..record import RunRecord, StepRecord
from .tables import Tables

TALLY = {
    "awaiting": "live",
    "launched": "live",
    "succeeded": "succeeded",
    "failed": "failed",
    "expired": "failed",
    "cancelled": "cancelled",
}


class RunRecords:
    def __init__(self, jobs: Jobs, tables: Tables) -> None:
        self.jobs, self.tables, self.now = jobs, tables, jobs.now
        self.budget = CHORES_PER_STEP
        self._runs: dict[str, RunRecord | None] = {}
        self._changed: dict[str, RunRecord] = {}
        jobs.at_commit.append(self.flush)

    def get(self, run_id: str) -> RunRecord | None:
        if run_id not in self._runs:
            stored = self.tables.runs.load(run_id)
            self._runs[run_id] = self.jobs.loaded(RunRecord, stored)
        run = self._runs[run_id]
        if run and run.ended is not None and run.ended + run.keep <= self.now:
            self.tables.runs.delete(run_id)
            self.clear(run_id)
            self._runs[run_id] = None
            self._changed.pop(run_id, None)
            self.budget -= 1
        return self._runs[run_id]

    def clear(self, run_id: str) -> None:
        """Delete a share of the parts of a run that is gone. Its timer brings a pump back for the rest."""
        self.tables.parts.delete_some(run_id, self.jobs.share_to_delete)
        self.set_timer(f"run:{run_id}", self.now if self.jobs.over_byte_limit else None)

    def save(self, run: RunRecord) -> None:
        """Mark the run as changed, and work out whether it has ended."""
        self._runs[run.id] = self._changed[run.id] = run
        run.ended = None if run.live or run.todo else run.ended or self.now

    def flush(self) -> None:
        for run in self._changed.values():
            self.tables.runs.save(run.id, to_json(compact(run)))
            self.set_timer(f"run:{run.id}", self.now if run.todo else run.ended and run.ended + run.keep)
            if run.ended:
                self.jobs.notify(f"run:{run.id}")
        self._changed.clear()

    def set_timer(self, name: str, due: int | None) -> None:
        if due is None:
            self.tables.timers.delete(name)
        else:
            self.tables.timers.set(name, due)
            self.jobs.wake_at(due)

    def part(self, run: RunRecord, name: str) -> str:
        return self.tables.parts.get(run.id, name) or ""

    def set_part(self, run: RunRecord, name: str, value: str | None) -> None:
        if value is None:
            self.tables.parts.delete(run.id, name)
        else:
            self.tables.parts.set(run.id, {name: value})

    def step(self, run: RunRecord, place: int) -> StepRecord | None:
        return self.jobs.loaded(StepRecord, self.part(run, f"step:{place}"))

    def move(self, run: RunRecord, step: StepRecord, state: str, failure: str | None = None) -> None:
        before, after = TALLY.get(step.state), TALLY.get(state)
        for tally, change in ((before, -1), (after, 1)):
            if tally:
                vars(run)[tally] += change
        if step.state == "awaiting":
            self.set_timer(f"wait:{run.id}:{step.place}", None)
        if "failed" in (before, after):
            self.set_part(run, f"failure:{step.place}", failure if after == "failed" else None)
        step.state, step.ended = state, None if after in (None, "live") else self.now
        self.set_part(run, f"step:{step.place}", to_json(compact(step)))
        self.save(run)

    def plan(self, run: RunRecord, chore: str, name: str) -> None:
        """Note a chore for each of the places that a part lists."""
        places = re.findall(r"\d+", self.part(run, name))
        self.tables.chores.add(run.id, chore, map(int, places))
        run.todo += len(places)
        self.save(run)
