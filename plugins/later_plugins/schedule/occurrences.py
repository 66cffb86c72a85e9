"""Which occurrences of a schedule become runs, and how a run learns its own."""

from __future__ import annotations

from dataclasses import dataclass, replace
from datetime import datetime
from uuid import uuid4

from ..core.durations import SECOND
from ..core.messages import ENDED
from ..core.times import to_datetime
from ..core.zones import zone
from ..jobs.constants import MOST_BYTES
from ..jobs.record import NEVER
from ..jobs.running import running
from ..jobs.store import job_store
from ..storage.base import Store
from .record import Change, Record
from .rule import Rule

MOST_MISSED = 1_000
MOST_RUNS = 100
"""Of one schedule in one step."""
_GRACE = 30 * SECOND


@dataclass(frozen=True)
class Occurrence:
    schedule: str
    time: datetime
    """When the run was meant for, in the rule's zone."""


def current_occurrence() -> Occurrence | None:
    """In a job that a schedule started, the schedule's name and the intended time; else ``None``."""
    job = running.get()
    owner = job.owned_by("schedule") if job else None
    return Occurrence(owner["id"], local_time(owner["at"], owner["zone"])) if owner else None


def local_time(ms: int, zone_name: str) -> datetime:
    return to_datetime(ms).astimezone(zone(zone_name))


def advance(store: Store, record: Record, now: int, since: int, size: int = 0) -> Change:
    """Moves a record past what is due. A pump has been there from ``since`` on, so only earlier times were missed.

    ``size`` is that of one run's draft, and decides how many runs a change may have.
    """
    if record.asked:
        return with_runs(replace(record, asked=0), [] if overlaps(store, record) else [record.asked])
    if record.paused or record.next > now:
        return Change(record)
    rule, terms = record.rule, record.terms
    times = _to_run(rule, terms.missed, record.next - 1, now, since)
    if times and not terms.overlap:
        times = [] if overlaps(store, record) else times[-1:]
    most = min(MOST_RUNS, MOST_BYTES // (size + 1) + 1)
    place = times[most] if len(times) > most else rule.after(now) or NEVER
    return with_runs(replace(record, next=place), times[:most])


def with_runs(record: Record, times: list[int]) -> Change:
    owner = {"kind": "schedule", "id": record.terms.name, "zone": record.terms.rule.get("timezone", "UTC")}
    ids = {time: str(uuid4()) for time in times}
    if ids:
        record = replace(record, last=max(ids), last_job=ids[max(ids)])
    runs = [{"id": job_id, "owner": owner | {"at": time}} for time, job_id in ids.items()]
    return Change(record, runs=runs)


def _to_run(rule: Rule, missed: str, after: int, now: int, since: int) -> list[int]:
    if missed == "all":
        return rule.last(MOST_MISSED, after, now)
    if attended := rule.last(MOST_MISSED, max(after, since), now):
        return attended
    latest = rule.last(1, after, now)
    if latest and missed == "skip":
        # A quick restart skips nothing, but a run is not started when much of its turn has gone.
        turn = (rule.after(now) or NEVER) - latest[0]
        return latest if now - latest[0] < min(_GRACE, turn // 10) else []
    return latest


def overlaps(store: Store, record: Record) -> bool:
    """Whether a run must be skipped because the last is unfinished."""
    found = job_store(store).read(record.last_job) if record.last_job and not record.terms.overlap else None
    return found is not None and found.job.state not in ENDED
