"""The steps of ``WorkflowStore`` on SQLite. Each has its twin, with its guarantee, in ``workflows/redis/lua``."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from ...jobs.sql.steps import SqliteSteps
from ...jobs.store import Reply
from ..engine.runs import SCHEMA, Runs
from ..record import RunRecord, job_id
from .records import SQL


class SqliteWorkflows(SqliteSteps):
    def start(self, run: RunRecord, parts: Mapping[str, str], *, claim: str | None) -> Reply[dict[str, Any]]:
        with self._step(claim) as jobs:
            runs = jobs.part(Runs)
            if (record := runs.get(run.id)) is None:
                record = replace(run, created=jobs.now)
                jobs.step.executemany(SQL.set_part, [(run.id, *part) for part in parts.items()])
                runs.plan(record, "release", "roots")
            runs.work(record)
            return self._reply(jobs, {"more": record.todo > 0})

    def change(self, run_id: str, action: str | None, *, claim: str | None) -> Reply[dict[str, Any] | None]:
        with self._step(claim) as jobs:
            runs, count = jobs.part(Runs), 0
            if (run := runs.get(run_id)) is None:
                return self._reply(jobs, None)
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
            return self._reply(jobs, {"count": count, "more": run.todo > 0})

    def read(self, run_id: str, names: Sequence[str], *, most: int) -> tuple[RunRecord, list[str]] | None:
        with self._step() as jobs:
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

    def scan(self) -> Iterator[RunRecord]:
        page = [(0, "")]
        while page:
            with self._step() as jobs:
                page = jobs.step.execute(SQL.page, (page[-1][0],)).fetchall()
                found = [jobs.part(Runs).get(run_id) for _, run_id in page]
            yield from filter(None, found)

    def journal(self, key: str, name: str, value: str | None, *, about: str, keep: int) -> str | None:
        # A look that is lost in a power cut only fails to keep the journal longer.
        with self._store.step(SCHEMA, durable=value is not None) as step:
            if value is not None:
                step.execute(SQL.add_entry, (key, name, value))
            elif step.value(SQL.entry, (key, "")) is None:
                return None
            step.execute(SQL.describe_journal, (key, about))
            step.execute(SQL.set_timer, (f"journal:{key}", step.now + keep))
            found: str | None = step.value(SQL.entry, (key, name))
            return found
