"""The steps of ``ScheduleStore`` on SQLite. Each has its twin, with its guarantee, in ``lua/``."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from ...jobs.engine.records import DRAFT
from ...jobs.record import NEVER
from ...jobs.sql.steps import SqliteSteps, SqlJobs
from ...jobs.store import MOST_BYTES
from ...storage.sql import Queries
from ..plugin import SCHEMA
from ..record import Change, Record
from ..store import HANDOVER, PAGE, DueSchedules, readable, readable_due

SQL = Queries(Path(__file__).parent / "schedules.sql")


class SqliteSchedules(SqliteSteps):
    def look(self, broker: str, budget: int) -> DueSchedules:
        with self._store.step(SCHEMA, write=False) as step:
            next_time, due, since = step.value(SQL.next_time, (broker,)) or NEVER, [], None
            if next_time <= step.now:
                total = 0
                with closing(step.execute(SQL.due, (broker, step.now, budget))) as rows:
                    for row in rows:
                        due.append(row)
                        if (total := total + row[2]) >= MOST_BYTES:
                            break
                if step.now - (step.get(f"schedules fired {broker}") or 0) < HANDOVER:
                    since = step.get(f"schedules since {broker}")
            edits = step.get("schedule edits") or 0
        return DueSchedules(step.now, readable_due(self, broker, due), next_time, edits, since)

    def set_aside(self, broker: str, ids: Sequence[str]) -> None:
        with self._step() as jobs:
            jobs.step.executemany(SQL.set_aside, [(one,) for one in ids])
            jobs.note_damage()

    def read(self, ids: Sequence[str]) -> list[Record]:
        with self._store.step(SCHEMA, write=False) as step:
            texts = [text for one in ids for text in step.column(SQL.record, (one,))]
        return readable(self, texts)

    def page(self, after: str, before: str) -> list[Record]:
        with self._store.step(SCHEMA, write=False) as step:
            texts = step.column(SQL.page, (after, before, PAGE))
        return readable(self, texts)

    def draft(self, schedule_id: str) -> str | None:
        with self._store.step(SCHEMA, write=False) as step:
            return next(iter(step.column(SQL.draft, (schedule_id,))), None)

    def edit(self, change: Change) -> bool:
        request = change.to_request()
        with self._step() as jobs:
            if not request["keeps_draft"]:
                jobs.step.set("schedule edits", (jobs.step.get("schedule edits") or 0) + 1)
            if not request["keeps_draft"] or request.get("due", NEVER) < jobs.now + 1_500:
                jobs.step.notify("pump")
            return _apply(jobs, request)

    def fire(self, broker: str, changes: Sequence[Change], since: int | None = None) -> list[bool]:
        with self._step(broker, pump=True) as jobs:
            if since is not None:
                jobs.step.set(f"schedules fired {broker}", jobs.now)
                jobs.step.set(f"schedules since {broker}", since)
            return [_apply(jobs, change.to_request()) for change in changes]


def _apply(jobs: SqlJobs, change: dict[str, Any]) -> bool:
    step, key = jobs.step, (change["id"],)
    if (stamp := step.value(SQL.stamp, key) or "") != change["expected"]:
        return bool(stamp == change["stamp"])
    if "record" in change:
        step.execute(SQL.save, {"due": None, **change, "draft": change.get("draft") if change["keeps_draft"] else None})
    else:
        step.execute(SQL.delete, key)
    for run in change["runs"]:
        stored = change.get("draft") or step.value(SQL.draft, key) or ""
        if (draft := jobs.readable(stored, *(() if "draft" in change else DRAFT))) is None:
            step.execute(SQL.delete_draft, key)
            break
        jobs.launch(draft | run)
    return True
