"""The steps of a check. Each may be run again from scratch, and has its twin in Lua."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ...batches.engine.batches import Batches
from ...batches.record import BatchRecord
from ...core.messages import ENDED
from ...core.records import compact, to_json
from ...jobs.engine.alerts import raise_alert
from ...jobs.engine.records import indexes_of
from ...jobs.engine.states import LOST_RECORD, Jobs
from ...jobs.engine.tables import Transaction
from ...jobs.index import entries_of
from ...jobs.record import NEVER, Job
from ...rooms.engine.gate import RoomGate, rank_of
from ...rooms.engine.gathering import is_orphan
from ...rooms.engine.lines import Need
from ...rooms.engine.models import Limit, Room, lane_id
from ...workflows.engine.records import TALLY
from ...workflows.engine.runs import Runs
from ...workflows.record import StepRecord, job_id
from ..constants import BACKLOG_SAMPLE
from ..pages import PAGE
from .tables import Tables

Found = list[tuple[str, str]]
"""The kind and the name of each thing that is damaged."""


class Check:
    """One step's view of the store, and what it has found."""

    def __init__(self, jobs: Jobs, tables: Tables, repair: bool) -> None:
        self.jobs, self.tables, self.repair = jobs, tables, repair
        self.found: Found = []
        jobs.checking = True

    def finds(self, kind: str, name: str) -> bool:
        """Note some damage, and return whether to mend it."""
        self.found.append((kind, name))
        return self.repair


def claim(transaction: Transaction, turn: int) -> bool:
    damaged = transaction.get("damaged")
    if claimed := damaged is not None and damaged <= transaction.now:
        transaction.set("damaged", transaction.now + turn)
    return claimed


def release(transaction: Transaction) -> None:
    if transaction.get("damaged"):
        transaction.set("damaged", NEVER)


def unreadable(check: Check, kind: str, names: Sequence[str]) -> Found:
    """Check the records of some rooms, or of some limits."""
    tables = check.jobs.part(RoomGate).records.tables
    shape, table = (Room, tables.rooms) if kind == "room" else (Limit, tables.limits)
    for name in names:
        stored = table.load(name)
        if stored is not None and not check.jobs.loaded(shape, stored) and check.finds(kind, name):
            table.delete(name)
    return check.found


def entries(check: Check, of_lanes: bool, after: tuple[str, int]) -> tuple[Found, tuple[str, int] | None]:
    """Check that a page of the lanes' entries, or of the parked jobs, belongs there. Gives where to go on from."""
    lines, rooms = check.tables.lines, check.jobs.part(RoomGate).records.tables
    rows = lines.lane_entries(after, PAGE) if of_lanes else lines.parked_entries(after, PAGE)
    remove = rooms.lanes.leave if of_lanes else rooms.parked.remove
    for name, number, one in rows:
        job = check.jobs.get(one)
        in_lane = job and (lane_id(job), rank_of(job)) == (name, number)
        belongs = job and job.parked and (in_lane or (job.place == number and _need_in(job, name)))
        if not belongs and check.finds("entry" if job else "job", one):
            remove(name, number)
    return check.found, rows[-1][:2] if rows else None


def index_entries(check: Check, after: tuple[str, int, str]) -> tuple[Found, tuple[str, int, str] | None]:
    """The same for the sets by which jobs are found."""
    rows = check.tables.jobs.entries(after, PAGE)
    for name, position, one in rows:
        job = check.jobs.get(one)
        belongs = job and entries_of(job).get(name) == position
        # A job whose time was up has just been deleted, with its entries.
        if (
            not belongs
            and check.tables.jobs.has_entry(name, position, one)
            and check.finds("entry" if job else "job", one)
        ):
            check.jobs.tables.index.remove(name, position, one)
    return check.found, rows[-1] if rows else None


def set_sizes(check: Check, names: Sequence[str]) -> Found:
    for name in names:
        noted, size = check.tables.jobs.sizes(name)
        if noted != size and check.finds("size", name):
            check.tables.jobs.set_size(name, size)
    return check.found


def orphaned_members(check: Check, uid: str, known: frozenset[str]) -> tuple[Found, frozenset[str]]:
    """Check that the members under a uid have a batch. ``known`` has the uids of batches, and is given back."""
    if uid not in known:  # or else it is newer than the list
        known = frozenset(check.tables.members.known_uids())
        if uid not in known and check.tables.members.has_any(uid) and check.finds("batch", uid):
            tables = check.jobs.part(Batches).tables
            tables.callbacks.delete(uid)
            tables.members.discard(uid)
    return check.found, known


def job_records(check: Check, ids: Sequence[str]) -> dict[str, Any]:
    jobs, limited = check.jobs, []
    for one in ids:
        if job := jobs.get(one):
            _check_job(check, job)
        elif check.tables.jobs.indexes(one):
            check.finds("job", one)
        if job and (job.parked or job.charged is not None):
            limited.append((one, job.lease, [need["limit"] for need in job.needs or ()]))
    return {"found": check.found, "limited": limited}


def bury(check: Check, one: str) -> dict[str, Any]:
    table = check.jobs.tables.jobs
    if check.jobs.get(one):
        return {}
    remains = {}
    if found := table.load(one):
        payload = table.large_text(one, "payload") if isinstance(found[1].payload, bytes) else found[1].payload
        remains = {"payload": payload, "history": found[1].history}
    table.delete(one)
    table.delete_large_texts(one)
    raise_alert(check.jobs, "lost", job_id=one, detail="Damaged: the store lost its record")
    return remains


def counts(check: Check, holders: Mapping[str, list[str]], since: int, lease: int) -> Found:
    jobs = check.jobs
    records = jobs.part(RoomGate).records
    for scope, ids in holders.items():
        record = records.limit(scope) if ":" in scope else records.room(scope)
        if (running := _running_in(jobs, scope, ids)) != record.running:
            running = _running_in(jobs, scope, {*ids, *check.tables.jobs.with_timer(since, jobs.now + lease)})
        if running != record.running and check.finds("count", scope):
            record.running = running
            records.save(record)
        if isinstance(record, Limit):
            _check_limit(check, record)
            if check.repair and ("count", scope) in check.found:
                records.wake_lines(record)
    return check.found


def members(check: Check, batch_id: str, start: int) -> dict[str, Any]:
    batches, reply = check.jobs.part(Batches), dict[str, Any](found=check.found, traceless=0, gone=[])
    batch = batches.get(batch_id)
    if not batch and batches.tables.batches.load(batch_id) is not None and check.finds("batch", batch_id):
        batches.tables.batches.delete(batch_id)
    if not batch or batch.done:
        return reply
    for key, its_job, its_child in check.tables.members.without_outcome(batch.uid, start, start + PAGE):
        ended = _has_ended(batches, batch, its_job, its_child)
        reply["traceless"] += ended is not False
        reply["gone"] += [key] if ended is None else []
    return reply | {"next": start + PAGE if start + PAGE < batch.total else None}


def lose_members(check: Check, batch_id: str, traceless: int, gone: Sequence[str]) -> Found:
    batches, table = check.jobs.part(Batches), check.tables.members
    if (batch := batches.get(batch_id)) and not batch.done:
        counted = batch.cancelled + batch.succeeded - table.count_results(batch.uid)
        if (lost := min(traceless - counted, batch.pending)) > 0 and check.finds("member", batch_id):
            for key in gone[-lost:]:
                if not table.has_error(batch.uid, key):
                    batches.count(batch, key, "failed", failure=LOST_RECORD)
    return check.found


def workflow_run(check: Check, run_id: str) -> Found:
    jobs, table = check.jobs, check.tables.runs
    runs = jobs.part(Runs)
    if (run := runs.get(run_id)) is None:
        if (runs.tables.runs.load(run_id) or table.has_parts(run_id, jobs.now)) and check.finds("run", run_id):
            runs.tables.runs.delete(run_id)
            table.delete_chores(run_id)
            runs.clear(run_id)
        return check.found
    tallies, lost = dict.fromkeys(TALLY.values(), 0) | {"todo": table.count_chores(run_id)}, False
    for place in range(run.total):
        step = runs.step(run, place)
        job = jobs.get(job_id(run_id, place)) if step and step.state == "launched" else None
        if not step or (step.state == "launched" and (not job or job.state in ENDED)):
            if not step and check.repair:
                runs.set_part(run, f"draft:{place}", None)  # a retry could not know its parents
            step, lost = step or StepRecord(place, 0), True
            step.state, step.ended = "failed", jobs.now
            if check.repair:
                runs.set_part(run, f"step:{place}", to_json(compact(step)))
                runs.set_part(run, f"failure:{place}", LOST_RECORD)
        if tally := TALLY.get(step.state):
            tallies[tally] += 1
    if (lost or any(vars(run)[name] != count for name, count in tallies.items())) and check.finds("step", run_id):
        vars(run).update(tallies)
        runs.save(run)
    return check.found


def _need_in(job: Job | None, scope: str) -> Need | None:
    """The job's need of a limit, or of any limit of a room."""
    needs = (job and job.needs) or ()
    return next((need for need in needs if scope in (need["limit"], need["limit"].partition(":")[0])), None)


def _running_in(jobs: Jobs, scope: str, ids: Iterable[str]) -> int:
    return sum(1 for job in map(jobs.get, ids) if job and job.charged is not None and _need_in(job, scope))


def _check_job(check: Check, job: Job) -> None:
    jobs, finds = check.jobs, check.finds
    if check.tables.jobs.indexes(job.id) != indexes_of(job) and finds("place", job.id):
        jobs.save(job)
    for name, position in entries_of(job).items():
        if not check.tables.jobs.has_entry(name, position, job.id) and finds("index", job.id):
            jobs.tables.index.add(name, position, job.id)
    if is_orphan(jobs, job) and finds("place", job.id):
        job.lease, job.lease_ends = jobs.lease, jobs.now
        jobs.save(job)
    if not job.parked:
        return
    gate = jobs.part(RoomGate)
    lines, tables = gate.lines, gate.records.tables
    lane, needs = lines.lane_of(job), lines.needs(job)
    if check.tables.lines.in_lane(lane.id, rank_of(job)) != job.id and finds("place", job.id):
        tables.lanes.join(lane.id, rank_of(job), job.id)
    for limit, _ in needs:
        for scope in (limit.id, limit.room) if limit.keyed else (limit.id,):
            if not check.tables.lines.is_parked(scope, job.place) and finds("place", job.id):
                tables.parked.add(scope, job.place or 0, jobs.now, job.id)
    if not lines.is_reached(lane) and finds("lane", needs[0][0].id):
        lines.rejoin(lane, job)


def _check_limit(check: Check, limit: Limit) -> None:
    jobs, finds = check.jobs, check.finds
    waiting, _ = jobs.part(RoomGate).records.tables.parked.summary(limit.id)
    if waiting != limit.waiting and finds("count", limit.id):
        # The cost of a long line is judged from its first jobs.
        needs = [_need_in(jobs.get(one), limit.id) for one in check.tables.lines.first_parked(limit.id, BACKLOG_SAMPLE)]
        limit.waiting = waiting
        limit.backlog = sum(need["cost"] for need in needs if need) * waiting // (len(needs) or 1)
    if (
        limit.probe
        and not ((probe := jobs.get(limit.probe)) and probe.charged is not None)
        and finds("count", limit.id)
    ):
        limit.probe = None


def _has_ended(batches: Batches, batch: BatchRecord, job_id: str, child_id: str | None) -> bool | None:
    """``None`` if the member has no record."""
    if child_id:
        child = batches.get(child_id)
        return bool(child.counted) if child and batches.parent_of(child) is batch else None
    job = batches.jobs.get(job_id)
    return job.state in ENDED if job and batches.of(job) is batch else None
