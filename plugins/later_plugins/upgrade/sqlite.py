"""The upgrade on SQLite. Each step has its twin in ``lua/``."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from ..core.records import to_json
from ..jobs.engine.tables import Row
from ..jobs.plugins import plugins
from ..jobs.record import Job
from ..jobs.sql.steps import SqlJobs
from ..jobs.sql.tables import SCHEMA
from ..jobs.takings import ready_topic
from ..rooms.engine.gate import RoomGate
from ..rooms.sql.tables import SQL as ROOMS_SQL
from ..storage.sql import Queries
from ..storage.sqlite import UPGRADING, SqliteStore, Step, is_old, jobs_version
from . import records
from .pages import NEAREST, PAGE, PAGE_BYTES, Names, Page

SQL = Queries(Path(__file__).parent / "upgrade.sql")
_DRAFTS = (
    {"table": "later_batch_callbacks", "draft": "draft", "which": "1"},
    {"table": "later_batch_members", "draft": "rerun", "which": "1"},
    {"table": "later_run_parts", "draft": "value", "which": "name GLOB 'draft:*'"},
    {"table": "later_schedules", "draft": "draft", "which": "1"},
)
_SMALL_ROWS = 10
"""How many rows of an old index count as one record."""

PageHandler = Callable[[Step, list[Any], Names], set[str]]


class SqliteUpgrade:
    """Its own steps name no schema, since a step that does waits for the upgrade."""

    def __init__(self, store: SqliteStore) -> None:
        self._store = store
        self._schemas = [SCHEMA, *(plugin.schema for plugin in plugins() if plugin.schema)]

    def begin(self) -> dict[str, str]:
        with self._store.step() as step:
            if jobs_version(step.connection) >= UPGRADING["jobs"]:
                return {}
            if name := step.value(SQL.live_worker, (step.now,)):
                return {"worker": name}
            if job_id := step.value(SQL.running_job, (step.now, NEAREST)):
                return {"job": job_id}
            for schema in self._schemas:
                schema.migrate(step.connection, self._store.location, UPGRADING.get(schema.component))
            sequence = step.get("sequence") or 0
            step.execute(SQL.file_inbox, {"sequence": sequence})
            step.set("sequence", sequence + (step.value(SQL.last_in_inbox) or 0))
            step.execute(SQL.empty_inbox)
            step.set("upgraded", step.now)
        return {}

    def move(self) -> set[str] | None:
        with self._store.step() as step:
            if not is_old(step.connection):
                return None
            if _move_limits(step):
                return set()
            if brokers := _move_jobs(step):
                return brokers
            for clear in (SQL.clear_lanes, SQL.clear_places, SQL.clear_parked):
                if step.execute(clear, (PAGE * _SMALL_ROWS,)).rowcount:
                    return set()
            for schema in self._schemas:
                schema.migrate(step.connection, self._store.location)
            step.notify("pump")
        return None

    def draft_pages(self) -> Iterator[Page]:
        for place in _DRAFTS:
            yield from self._pages(SQL.drafts.format(**place), partial(_mend_drafts, SQL.mend_draft.format(**place)))

    def job_pages(self) -> Iterator[Page]:
        return self._pages(SQL.jobs, _rename_jobs)

    def is_settled(self, broker: str) -> bool:
        with self._store.step(write=False) as step:
            return step.get(f"upgraded {broker}") is not None

    def settle(self, broker: str, names: Names) -> None:
        with self._store.step() as step:
            step.executemany(SQL.forget, [{"broker": old} for old in names])
            step.set(f"upgraded {broker}", step.now)

    def _pages(self, query: str, handle: PageHandler) -> Iterator[Page]:
        """The query's rows begin with a rowid and a size."""
        after = 0
        rows: list[Any] = []

        def page(names: Names) -> set[str]:
            with self._store.step(*self._schemas) as step:
                rows[:] = _within_bytes(step.execute(query, (after, PAGE)), size=1)
                return handle(step, rows, names)

        while True:
            yield page
            if not rows:
                return
            after = rows[-1][0]


def _within_bytes(cursor: Any, size: int) -> list[Any]:
    rows, total = [], 0
    for row in cursor:
        rows.append(row)
        if (total := total + row[size]) >= PAGE_BYTES:
            break
    cursor.close()
    return rows


def _move_limits(step: Step) -> bool:
    rows = step.execute(SQL.old_limits, (PAGE,)).fetchall()
    for limit_id, text in rows:
        if not limit_id.startswith("|"):  # the cap on a queue's released jobs
            new = {"id": limit_id, "idle": step.now, "record": to_json(records.limit(text))}
            step.execute(ROOMS_SQL.save_limit, new)
        step.execute(SQL.delete_old_limit, (limit_id,))
    return bool(rows)


def _move_jobs(step: Step) -> set[str]:
    jobs = SqlJobs(step)
    moved = [records.job(records.OldJob(*row[1:])) for row in _within_bytes(step.execute(SQL.old_jobs, (PAGE,)), 0)]
    for new in moved:
        _move_job(jobs, new)
    jobs.commit()
    step.executemany(SQL.copy_job, map(vars, moved))
    step.executemany(SQL.delete_old_job, [(new.id,) for new in moved])
    return {new.record["route"].partition("|")[0] for new in moved}


def _move_job(jobs: SqlJobs, new: records.NewJob) -> None:
    job = Job.load(new.id, dict(new.record))
    row = jobs.rows[job.id] = Row(new.history)
    jobs.save(job)
    for limit, _ in jobs.part(RoomGate).limits(job) if job.charged is not None else ():
        limit.running += 1

    if new.goes == "parked":
        jobs.part(RoomGate).park(job, new.at)
    elif new.goes == "offered":
        jobs.outbox.offer(job, new.at)
    elif new.goes == "published":
        jobs.outbox.leave_to_host(job)
        row.rank = (row.rank or 0) + max((new.at or 0) - jobs.now, 0)
    elif new.goes == "unpublished":
        job.list, row.rank = new.goes, new.at


def _renamed(route: str, names: Names) -> str:
    broker, bar, queue = route.partition("|")
    return names.get(broker, broker) + bar + queue


def _brokers(routes: Iterable[str | None]) -> set[str]:
    return {route.partition("|")[0] for route in routes if route}


def _mend_drafts(update: str, step: Step, rows: list[Any], names: Names) -> set[str]:
    for rowid, _, route, brief, held in rows:
        if route and (brief or held or _renamed(route, names) != route):
            flags = {name: True for name, on in (("short_retention", brief), ("held_by_host", held)) if on}
            patch = {"route": _renamed(route, names), "brief": None, "shape": None, **flags}
            step.execute(update, (to_json(patch), rowid))
    return _brokers(row[2] for row in rows)


def _rename_jobs(step: Step, rows: list[Any], names: Names) -> set[str]:
    jobs = SqlJobs(step)
    for _, _, job_id, *routes in rows:
        if _brokers(routes) & names.keys() and (job := jobs.get(job_id)):
            _rename_job(jobs, job, names)
    jobs.commit()
    return _brokers(route for row in rows for route in row[3:])


def _rename_job(jobs: SqlJobs, job: Job, names: Names) -> None:
    gate, row, since = jobs.part(RoomGate), jobs.rows[job.id], None
    if job.parked and job.needs:
        since = jobs.step.value(SQL.parked_since, (job.needs[0]["limit"], job.place))
        gate.leave(job)
    job.route = _renamed(job.route, names)
    if since is not None:
        gate.park(job, since)
    if text := jobs.text(job, "first"):
        first = json.loads(text)
        row.first = to_json(first | {"route": _renamed(first["route"], names)})
    jobs.save(job)
    jobs.step.notify(ready_topic(job.route))
