"""Job rows, each read once and written once in a step."""

from __future__ import annotations

import json
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeVar

from ...core.records import compact, load
from ...core.settings import settings
from ...storage.sql import Queries, Schema
from ...storage.sqlite import Step
from ..record import NEVER, Job, earliest
from ..store import MOST_BYTES

T = TypeVar("T")

SCHEMA = Schema("jobs", Path(__file__).parent / "migrations")
SQL = Queries(Path(__file__).parent / "jobs.sql")
to_json = json.JSONEncoder(allow_nan=False, separators=(",", ":"), check_circular=False).encode
_from_json = json.JSONDecoder().raw_decode
_NO_DETAIL = '""'
_LONGEST_HISTORY = 50
DRAFT = ("task", "route", "payload")
_JOB = ("task", "route", "state")
_LARGE = 16_384
_ROW = 500  # deleting a row takes about as long as deleting so many more bytes
_APART = b""


@dataclass
class Row:
    """The columns beside a record; see the migration."""

    history: str = ""
    rank: int | None = None
    taken: str | None = None
    failure: str | None = None
    value: str | None = None
    payload: str | bytes | None = None
    first: str | bytes | None = None
    """These two are read through ``Records.text``."""
    rowid: int | None = None


def timer_of(job: Job) -> int:
    return job.lease_ends or earliest(job.due if job.state == "scheduled" else None, job.deadline)


def list_of(job: Job) -> str | None:
    return job.list and f"{job.list}:{job.broker if job.list == 'unpublished' else job.route}"


class Records:
    def __init__(self, step: Step, pump: bool) -> None:
        self.step = step
        self.pump = pump
        self.now = step.now
        now = settings()
        self.lease, self.retention, self.dead_retention = now.lease, now.retention, now.dead_retention
        self.at_commit: list[Callable[[], None]] = []
        self.rows: dict[str, Row] = {}
        self.changed: dict[str, Job] = {}
        self.checking = False
        self.handled = 0
        """The bytes of payloads and results that this step has read, written or deleted."""
        self._jobs: dict[str, Job | None] = {}
        self._soonest = NEVER
        self._number: int | None = None

    @property
    def heavy(self) -> bool:
        """A loop over jobs stops here, so a step handles about one large job at most."""
        return self.handled >= MOST_BYTES

    def note_damage(self) -> None:
        """A step goes round a record that is missing or unreadable, and asks the pumps for a repair."""
        if not self.checking:
            self.step.set("damaged", 0)

    def readable(self, stored: str | None, *fields: str) -> dict[str, Any] | None:
        """A stored record, or ``None`` if there is none or it is not an object with text in these fields."""
        if stored is None:
            return None
        try:
            record: dict[str, Any] = _from_json(stored)[0]
            if isinstance(record, dict) and {type(record[name]) for name in fields} <= {str}:
                return record
        except (ValueError, TypeError, KeyError):
            pass
        self.note_damage()
        return None

    def loaded(self, kind: type[T], stored: str | None) -> T | None:
        """The same as a dataclass."""
        try:
            return None if (record := self.readable(stored)) is None else load(kind, record)
        except TypeError:
            self.note_damage()
            return None

    def text(self, job: Job, name: Literal["payload", "first"] = "payload") -> str:
        found = getattr(self.rows[job.id], name)
        return (self.step.value(SQL.load_apart, (job.id, name)) if found == _APART else found) or ""

    def store_payload(self, job: Job, payload: str) -> None:
        self.rows[job.id].payload = payload
        self.handled += len(payload)
        if len(payload) > _LARGE:
            job.large = max(job.large, len(payload))

    def drop_payloads(self, job: Job) -> None:
        row = self.rows[job.id]
        if job.large:
            self.step.execute(SQL.delete_apart, (job.id,))
        self.handled += job.large
        row.payload, row.first, job.large = None, None, 0

    def delete_some(self, sizes: str, delete: str, *parameters: object) -> bool:
        """Delete a step's share of the rows whose rowids and sizes a query selects, and return whether any are left."""
        doomed: list[tuple[int]] = []
        with closing(self.step.execute(sizes, parameters)) as rows:
            for rowid, size in rows:
                if self.heavy:
                    break
                doomed.append((rowid,))
                self.handled += size + _ROW
        self.step.executemany(delete, doomed)
        return self.heavy

    def next_number(self) -> int:
        self._number = (self._number or self.step.get("sequence") or 0) + 1
        return self._number

    def wake_at(self, time: int) -> None:
        """Make sure that the pumps are awake at ``time``."""
        self._soonest = min(self._soonest, time)

    def get(self, job_id: str) -> Job | None:
        if job_id not in self._jobs:
            self._jobs[job_id] = None
            for record, *columns in self.step.execute(SQL.load, (job_id,)).fetchall():
                if fields := self.readable(record, *_JOB):
                    self._jobs[job_id], self.rows[job_id] = Job.load(job_id, fields), Row(*columns)
                    if (size := len(self.rows[job_id].payload or "")) > _LARGE:  # as an upgrade left it
                        fields["large"] = size
                        self.handled += size
                elif not self.checking:
                    self.step.execute(SQL.unindex, (job_id,))
        job = self._jobs[job_id]
        if job and (job.delete_at or NEVER) <= self.now:
            self.delete(job)
        return self._jobs[job_id]

    def all(self, query: str, *parameters: object) -> list[Job]:
        """The jobs whose ids a query selects."""
        return [job for job in map(self.get, self.step.column(query, parameters)) if job]

    def save(self, job: Job) -> None:
        self._jobs[job.id] = self.changed[job.id] = job

    def delete(self, job: Job) -> None:
        self._jobs[job.id] = None
        self.changed.pop(job.id, None)
        self.step.execute(SQL.delete, (job.id,))
        self.drop_payloads(job)
        self.handled += len(self.rows[job.id].value or "")
        self.rows[job.id].rowid = None
        if job.key:
            self.step.execute(SQL.free_key, (job.key, job.id))

    def move(self, job: Job, state: str, detail: str | None = None) -> None:
        """Every change of state passes here, and adds a line to the history."""
        row = self.rows[job.id]
        job.state, job.lease, job.graced = state, 0, False
        job.list = row.taken = job.token = job.lease_ends = job.delete_at = None
        if row.history.count("\n") >= _LONGEST_HISTORY:  # a full history keeps its first line and its latest
            first, _, rest = row.history.split("\n", 2)
            row.history = f"{first}\n{rest}"
        row.history += f'[{self.now},"{state}",{job.attempt},{to_json(detail) if detail else _NO_DETAIL}]\n'
        self.save(job)

    def flush(self) -> None:
        for job in self.changed.values():
            timer = NEVER if job.delete_at else timer_of(job)
            self.wake_at(timer)
            row, record = self.rows[job.id], compact(job)
            for name in ("payload", "first") if job.large else ():
                if len(text := getattr(row, name) or "") > _LARGE:
                    self.step.execute(SQL.save_apart, (job.id, name, text))
                    setattr(row, name, _APART)
            del record["id"]
            columns = (
                *(job.route, None if timer == NEVER else timer, job.delete_at, list_of(job), to_json(record)),
                *(row.history, job.list and row.rank, row.taken, row.failure, row.value, row.payload, row.first),
            )
            if row.rowid is None:
                row.rowid = self.step.execute(SQL.insert, (*columns, job.id)).lastrowid
            else:
                self.step.execute(SQL.update, (*columns, row.rowid))
        self.changed.clear()

    def commit(self) -> None:
        for write in reversed(self.at_commit):
            write()
        self.flush()
        if self._number:
            self.step.set("sequence", self._number)
        # A pump sleeps a second at most, so only nearer times can need a notification.
        if not self.pump and self._soonest < self.now + 1_000:
            self.step.notify("pump")
