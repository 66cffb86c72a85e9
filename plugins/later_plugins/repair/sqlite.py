"""The steps of a check on SQLite. Each has its twin in ``lua/``."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..batches.engine.batches import Batches
from ..batches.record import BatchRecord
from ..batches.sql.tables import SQL as BATCHES
from ..core.messages import ENDED
from ..core.records import compact, to_json
from ..jobs.engine.records import indexes_of
from ..jobs.engine.states import LOST_RECORD
from ..jobs.record import NEVER, Job
from ..jobs.sql.steps import SqliteSteps, SqlJobs
from ..rooms.engine.gate import RoomGate, rank_of
from ..rooms.engine.lines import Need, lane_id
from ..rooms.engine.models import Limit, Room
from ..rooms.sql.tables import SQL as ROOMS
from ..storage.sql import Queries
from ..workflows.engine.records import TALLY
from ..workflows.engine.runs import Runs
from ..workflows.record import StepRecord, job_id
from ..workflows.sql.tables import SQL as RUNS
from .constants import BACKLOG_SAMPLE
from .pages import PAGE

SQL = Queries(Path(__file__).parent / "repair.sql")


class _Findings(list[tuple[str, str]]):
    def __init__(self, repair: bool) -> None:
        super().__init__()
        self._repair = repair

    def __call__(self, kind: str, name: str) -> bool:
        """Note some damage, and return whether to mend it."""
        self.append((kind, name))
        return self._repair


class StoreRecords(SqliteSteps):
    def claim(self, turn: int) -> bool:
        with self._store.step(durable=False) as step:
            damaged = step.get("damaged")
            if claimed := damaged is not None and damaged <= step.now:
                step.set("damaged", step.now + turn)
            return claimed

    def release(self) -> None:
        with self._store.step() as step:
            if step.get("damaged"):
                step.set("damaged", NEVER)

    def strays(self, repair: bool) -> Iterator[list[Any]]:
        for names in self._pages(SQL.room):
            yield self._unreadable("room", Room, ROOMS.load_room, ROOMS.delete_room, names, repair)
        for names in self._pages(SQL.limit):
            yield self._unreadable("limit", Limit, ROOMS.load_limit, ROOMS.delete_limit, names, repair)
        yield from self._entries(SQL.lane_entries, ROOMS.leave_lane, repair)
        yield from self._entries(SQL.parked_entries, ROOMS.unpark, repair)
        yield from self._orphaned_members(repair)

    def ids(self, kind: str) -> Iterator[list[str]]:
        for table in ("limit", "room") if kind == "scope" else (kind,):
            yield from self._pages(getattr(SQL, table))
        if kind == "run":
            yield from ([run_id] for run_id in self._distinct(SQL.next_run))

    def jobs(self, ids: Sequence[str], repair: bool) -> Mapping[str, Any]:
        limited = []
        with self._check(repair) as (jobs, finds):
            for one in ids:
                job, indexes = jobs.get(one), jobs.step.execute(SQL.indexes, (one,)).fetchall()
                if job:
                    _check_job(jobs, job, indexes[0], finds)
                elif indexes and finds("job", one):
                    jobs.tables.jobs.delete(one)
                    jobs.tables.jobs.delete_large_texts(one)
                if job and (job.parked or job.charged):
                    limited.append((one, job.lease, [need["limit"] for need in job.needs or ()]))
        return {"found": finds, "limited": limited}

    def counts(self, holders: Mapping[str, list[str]], since: int, lease: int, repair: bool) -> list[Any]:
        with self._check(repair) as (jobs, finds):
            records = jobs.part(RoomGate).records
            for scope, ids in holders.items():
                record = records.limit(scope) if ":" in scope else records.room(scope)
                if (running := _running_in(jobs, scope, ids)) != record.running:
                    running = _running_in(jobs, scope, {*ids, *jobs.step.column(SQL.near, (since, jobs.now + lease))})
                if running != record.running and finds("count", scope):
                    record.running = running
                    records.save(record)
                if isinstance(record, Limit):
                    _check_limit(jobs, record, finds)
                    if repair and ("count", scope) in finds:
                        records.wake_lines(record)
        return finds

    def members(self, batch_id: str, start: int, repair: bool) -> Mapping[str, Any]:
        with self._check(repair) as (jobs, finds):
            batches, reply = jobs.part(Batches), dict[str, Any](found=finds, traceless=0, gone=[])
            batch = batches.get(batch_id)
            if not batch and jobs.step.value(BATCHES.load, (batch_id,)) is not None and finds("batch", batch_id):
                jobs.step.execute(BATCHES.delete, (batch_id,))
            if not batch or batch.done:
                return reply
            for key, *member in jobs.step.execute(SQL.members, (batch.uid, start, start + PAGE)).fetchall():
                ended = _has_ended(batches, batch, *member)
                reply["traceless"] += ended is not False
                reply["gone"] += [key] if ended is None else []
            return reply | {"next": start + PAGE if start + PAGE < batch.total else None}

    def lose_members(self, batch_id: str, traceless: int, gone: Sequence[str], repair: bool) -> list[Any]:
        with self._check(repair) as (jobs, finds):
            batches = jobs.part(Batches)
            if (batch := batches.get(batch_id)) and not batch.done:
                counted = batch.cancelled + batch.succeeded - jobs.step.value(SQL.count_results, (batch.uid,))
                if (lost := min(traceless - counted, batch.pending)) > 0 and finds("member", batch_id):
                    for key in gone[-lost:]:
                        if not jobs.step.value(SQL.has_error, (batch.uid, key)):
                            batches.count(batch, key, "failed", failure=LOST_RECORD)
        return finds

    def run(self, run_id: str, repair: bool) -> list[Any]:
        with self._check(repair) as (jobs, finds):
            runs, sql = jobs.part(Runs), jobs.step
            if (run := runs.get(run_id)) is None:
                remains = sql.value(RUNS.load, (run_id,)) or sql.value(SQL.has_parts, {"id": run_id, "now": jobs.now})
                if remains and finds("run", run_id):
                    sql.execute(RUNS.delete, (run_id,))
                    sql.execute(SQL.delete_chores, (run_id,))
                    runs.clear(run_id)
                return finds
            counts, lost = dict.fromkeys(TALLY.values(), 0) | {"todo": sql.value(SQL.count_chores, (run_id,))}, False
            for place in range(run.total):
                step = runs.step(run, place)
                job = jobs.get(job_id(run_id, place)) if step and step.state == "launched" else None
                if not step or (step.state == "launched" and (not job or job.state in ENDED)):
                    if not step and repair:
                        runs.set_part(run, f"draft:{place}", None)  # a retry could not know its parents
                    step, lost = step or StepRecord(place, 0), True
                    step.state, step.ended = "failed", jobs.now
                    if repair:
                        runs.set_part(run, f"step:{place}", to_json(compact(step)))
                        runs.set_part(run, f"failure:{place}", LOST_RECORD)
                if tally := TALLY.get(step.state):
                    counts[tally] += 1
            if (lost or any(vars(run)[name] != count for name, count in counts.items())) and finds("step", run_id):
                vars(run).update(counts)
                runs.save(run)
        return finds

    def schedule(self, schedule_id: str) -> Mapping[str, Any] | None:
        with self._store.step(*self._schemas, write=False) as step:
            row = step.execute(SQL.read_schedule, (schedule_id,)).fetchall()
        return dict(zip(("record", "stamp", "has_draft", "indexed"), row[0], strict=True)) if row else None

    def delete_schedule(self, schedule_id: str, stamp: str) -> None:
        with self._store.step(*self._schemas) as step:
            step.execute(SQL.delete_schedule, (schedule_id, stamp))

    @contextmanager
    def _check(self, repair: bool) -> Iterator[tuple[SqlJobs, _Findings]]:
        with self._store.step(*self._schemas) as step:
            jobs = SqlJobs(step)
            jobs.checking = True
            yield jobs, _Findings(repair)
            jobs.commit()

    def _column(self, query: str, *parameters: object) -> list[Any]:
        with self._store.step(*self._schemas, write=False) as step:
            return step.column(query, parameters)

    def _pages(self, query: str) -> Iterator[list[str]]:
        page = [""]
        while page := self._column(query, page[-1], PAGE):
            yield page

    def _distinct(self, query: str) -> Iterator[str]:
        name = ""
        while name := self._column(query, name)[0]:
            yield name

    def _unreadable(self, kind: str, shape: type, read: str, delete: str, names: list[str], repair: bool) -> _Findings:
        with self._check(repair) as (jobs, finds):
            for name in names:
                stored = jobs.step.value(read, (name,))
                if stored is not None and not jobs.loaded(shape, stored) and finds(kind, name):
                    jobs.step.execute(delete, (name,))
        return finds

    def _entries(self, query: str, delete: str, repair: bool) -> Iterator[_Findings]:
        """Check that each entry of the lanes, or of the lists of parked jobs, belongs there."""
        rows: list[Any] = [("", 0)]
        while rows:
            with self._check(repair) as (jobs, finds):
                rows = jobs.step.execute(query, (*rows[-1][:2], PAGE)).fetchall()
                for name, number, one in rows:
                    job = jobs.get(one)
                    in_lane = job and (lane_id(job), rank_of(job)) == (name, number)
                    belongs = job and job.parked and (in_lane or (job.place == number and _need_in(job, name)))
                    if not belongs and finds("entry" if job else "job", one):
                        jobs.step.execute(delete, (name, number))
            yield finds

    def _orphaned_members(self, repair: bool) -> Iterator[_Findings]:
        known = set(self._column(SQL.known_uids))
        for uid in self._distinct(SQL.next_uid):
            with self._check(repair) as (jobs, finds):
                if uid not in known:  # or else it is newer than the list
                    known = set(jobs.step.column(SQL.known_uids))
                    if uid not in known and jobs.step.value(SQL.has_members, (uid,)) and finds("batch", uid):
                        jobs.step.execute(BATCHES.delete_callbacks, (uid,))
                        jobs.step.execute(BATCHES.discard, (uid,))
            yield finds


def _need_in(job: Job | None, scope: str) -> Need | None:
    """The job's need of a limit, or of any limit of a room."""
    needs = (job and job.needs) or ()
    return next((need for need in needs if scope in (need["limit"], need["limit"].partition(":")[0])), None)


def _running_in(jobs: SqlJobs, scope: str, ids: Iterable[str]) -> int:
    return sum(1 for job in map(jobs.get, ids) if job and job.charged and _need_in(job, scope))


def _check_job(jobs: SqlJobs, job: Job, indexes: tuple[Any, ...], finds: _Findings) -> None:
    if indexes != indexes_of(job) and finds("place", job.id):
        jobs.save(job)
    if not job.parked:
        return
    gate, sql = jobs.part(RoomGate), jobs.step
    lines, tables = gate.lines, gate.records.tables
    lane, needs = lines.lane_of(job), lines.needs(job)
    if sql.value(SQL.in_lane, (lane.id, rank_of(job))) != job.id and finds("place", job.id):
        tables.lanes.join(lane.id, rank_of(job), job.id)
    for limit, _ in needs:
        for scope in (limit.id, limit.room) if limit.keyed else (limit.id,):
            if not sql.value(SQL.is_parked, (scope, job.place)) and finds("place", job.id):
                tables.parked.add(scope, job.place or 0, jobs.now, job.id)
    if not lines.is_reached(lane) and finds("lane", needs[0][0].id):
        lines.rejoin(lane, job)


def _check_limit(jobs: SqlJobs, limit: Limit, finds: _Findings) -> None:
    if (waiting := jobs.step.value(ROOMS.parked, (limit.id,))) != limit.waiting and finds("count", limit.id):
        # The cost of a long line is judged from its first jobs.
        needs = [
            _need_in(jobs.get(one), limit.id) for one in jobs.step.column(SQL.first_parked, (limit.id, BACKLOG_SAMPLE))
        ]
        limit.waiting = waiting
        limit.backlog = sum(need["cost"] for need in needs if need) * waiting // (len(needs) or 1)
    if limit.probe and not ((probe := jobs.get(limit.probe)) and probe.charged) and finds("count", limit.id):
        limit.probe = None


def _has_ended(batches: Batches, batch: BatchRecord, job_id: str, child_id: str | None) -> bool | None:
    """``None`` if the member has no record."""
    if child_id:
        child = batches.get(child_id)
        return bool(child.counted) if child and batches.parent_of(child) is batch else None
    job = batches.jobs.get(job_id)
    return job.state in ENDED if job and batches.of(job) is batch else None
