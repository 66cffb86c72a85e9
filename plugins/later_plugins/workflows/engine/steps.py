"""The steps of ``WorkflowStore``. Each may be run again from scratch, and has its twin, with its guarantee, in Lua."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from ...jobs.engine.states import Jobs
from ..record import RunRecord, job_id
from .runs import Runs


def start(jobs: Jobs, run: RunRecord, parts: Mapping[str, str]) -> dict[str, Any]:
    runs = jobs.part(Runs)
    if (record := runs.get(run.id)) is None:
        record = replace(run, created=jobs.now)
        runs.tables.parts.set(run.id, parts)
        runs.plan(record, "release", "roots")
    runs.work(record)
    return {"more": record.todo > 0}


def change(jobs: Jobs, run_id: str, action: str | None) -> dict[str, Any] | None:
    runs, count = jobs.part(Runs), 0
    if (run := runs.get(run_id)) is None:
        return None
    if action == "cancel" and not run.ended:
        if not run.stopped:
            runs.plan(run, "review", "all")
        count, run.stopped = 1, True
    elif action == "retry":
        count, run.stopped = run.failed + run.cancelled, False
        if count:
            runs.plan(run, "retry", "all")
        runs.save(run)
    runs.work(run)
    return {"count": count, "more": run.todo > 0}


def read(jobs: Jobs, run_id: str, names: Sequence[str], most: int) -> tuple[RunRecord, list[str]] | None:
    runs, parts = jobs.part(Runs), []
    if (run := runs.get(run_id)) is None:
        return None
    for name in names:
        kind, _, place = name.partition(":")
        job = jobs.get(job_id(run.id, int(place))) if kind == "job" else None
        parts.append(job.state if job else runs.part(run, name))
        if (most := most - len(parts[-1])) < 0:
            break
    return run, parts


def page(jobs: Jobs, after: int) -> tuple[list[RunRecord], int | None]:
    """Some of all the runs, and where to go on from, if anywhere."""
    runs = jobs.part(Runs)
    rows = runs.tables.runs.page(after)
    return [run for _, run_id in rows if (run := runs.get(run_id))], rows[-1][0] if rows else None
