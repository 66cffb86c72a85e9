"""The steps of ``ScheduleStore``. Each may be run again from scratch, and has its twin, with its guarantee, in Lua.

A change is given as ``Change.to_request`` makes it.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ...jobs.constants import MOST_BYTES
from ...jobs.engine.records import DRAFT
from ...jobs.engine.states import Jobs
from ...jobs.engine.tables import Transaction
from ...jobs.record import NEVER
from ..constants import DUE_SOON
from ..record import HANDOVER
from .tables import DueRow, Tables

_EDITS = "schedule edits"


class DueRows(NamedTuple):
    """``DueSchedules``, with its records not yet decoded."""

    now: int
    rows: list[DueRow]
    next: int
    edits: int
    since: int | None


def look(transaction: Transaction, tables: Tables, broker: str, budget: int) -> DueRows:
    now = transaction.now
    next_time, due, since = tables.next_due_time(broker) or NEVER, [], None
    if next_time <= now:
        total = 0
        with tables.due(broker, now, budget) as rows:
            for row in rows:
                due.append(row)
                if (total := total + row[2]) >= MOST_BYTES:
                    break
        if now - (transaction.get(f"schedules fired {broker}") or 0) < HANDOVER:
            since = transaction.get(f"schedules since {broker}")
    return DueRows(now, due, next_time, transaction.get(_EDITS) or 0, since)


def set_aside(jobs: Jobs, tables: Tables, ids: Sequence[str]) -> None:
    tables.clear_due_times(ids)
    jobs.note_damage()


def edit(jobs: Jobs, tables: Tables, change: Mapping[str, Any]) -> bool:
    declared = not change["keeps_draft"]
    if declared:
        jobs.meta.set(_EDITS, (jobs.meta.get(_EDITS) or 0) + 1)
    if declared or change.get("due", NEVER) < jobs.now + DUE_SOON:
        jobs.notify("pump")
    return _apply(jobs, tables, change)


def fire(
    jobs: Jobs, tables: Tables, broker: str, changes: Sequence[Mapping[str, Any]], since: int | None
) -> list[bool]:
    if since is not None:
        jobs.meta.set(f"schedules fired {broker}", jobs.now)
        jobs.meta.set(f"schedules since {broker}", since)
    return [_apply(jobs, tables, change) for change in changes]


def _apply(jobs: Jobs, tables: Tables, change: Mapping[str, Any]) -> bool:
    schedule_id = change["id"]
    if (stamp := tables.stamp(schedule_id) or "") != change["expected"]:
        return bool(stamp == change["stamp"])  # if so, this very change was made before
    if "record" in change:
        kept = change.get("draft") if change["keeps_draft"] else None
        tables.save(schedule_id, change["broker"], change.get("due"), change["stamp"], change["record"], kept)
    else:
        tables.delete(schedule_id)
    for run in change["runs"]:
        stored = change.get("draft") or tables.draft(schedule_id) or ""
        if (draft := jobs.readable(stored, *(() if "draft" in change else DRAFT))) is None:
            tables.delete_draft(schedule_id)
            break
        jobs.launch(draft | run)
    return True
