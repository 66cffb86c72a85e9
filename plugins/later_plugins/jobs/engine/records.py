"""Job records, each read once and written once in a step."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from ...core.records import compact, load, to_json
from ...core.settings import settings
from ..constants import LARGE, LONGEST_HISTORY, LONGEST_PUMP_SLEEP, MOST_BYTES
from ..index import DEAD, Entries, entries_of
from ..record import NEVER, Job, Needs, earliest
from . import tally
from .tables import Indexes, Meta, Row, Tables, Text, Transaction

T = TypeVar("T")

_from_json = json.JSONDecoder().raw_decode
_NO_DETAIL = '""'
DRAFT = ("task", "route", "payload")
_JOB = ("task", "route", "state")
_ROW = 500  # deleting a row takes about as long as deleting so many more bytes


def timer_of(job: Job) -> int:
    if job.state == "scheduled":
        return job.lease_ends or earliest(job.due, job.deadline)
    return job.lease_ends or (NEVER if job.deadline is None else job.deadline)


def indexes_of(job: Job) -> Indexes:
    timer = NEVER if job.delete_at else timer_of(job)
    listed = job.list and f"{job.list}:{job.broker if job.list == 'unpublished' else job.route}"
    return None if timer == NEVER else timer, job.delete_at, listed


class Records:
    def __init__(self, transaction: Transaction, tables: Tables, pump: bool) -> None:
        self.now, self.notify = transaction.now, transaction.notify
        self.meta: Meta = transaction
        self.tables = tables
        self.pump = pump
        now = settings()
        self.lease, self.retention, self.dead_retention = now.lease, now.retention, now.dead_retention
        self.at_commit: list[Callable[[], None]] = []
        self.rows: dict[str, Row] = {}
        self.changed: dict[str, Job] = {}
        self.checking = False
        self.read_only = False
        """The step leaves alone what it finds expired or unreadable."""
        self.handled = 0
        """The bytes of payloads and results that this step has read, written or deleted."""
        self._jobs: dict[str, Job | None] = {}
        self._filed: dict[str, Entries] = {}
        self._last_needs: dict[str, Needs] = {}
        self._soonest = NEVER
        self._number: int | None = None

    @property
    def over_byte_limit(self) -> bool:
        """Whether the step has handled its share of bytes. Loops stop there, so it handles about one large job."""
        return self.handled >= MOST_BYTES

    def note_damage(self) -> None:
        """A step goes round a record that is missing or unreadable, and asks the pumps for a repair."""
        if not (self.checking or self.read_only):
            self.meta.set("damaged", 0)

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

    def text(self, job: Job, name: Text = "payload") -> str:
        found = getattr(self.rows[job.id], name)
        return (self.tables.jobs.large_text(job.id, name) if isinstance(found, bytes) else found) or ""

    def store_payload(self, job: Job, payload: str) -> None:
        self.rows[job.id].payload = payload
        self.handled += len(payload)
        if len(payload) > LARGE:
            job.large = max(job.large, len(payload))

    def drop_payloads(self, job: Job) -> None:
        row = self.rows[job.id]
        if job.large:
            self.tables.jobs.delete_large_texts(job.id)
        self.handled += job.large
        row.payload, row.first, job.large = None, None, 0

    def share_to_delete(self, sized: Iterable[tuple[T, int]]) -> list[T]:
        """As many of the rows, given with their sizes, as this step may delete. Over its byte limit, some are left."""
        share = []
        for row, size in sized:
            if self.over_byte_limit:
                break
            share.append(row)
            self.handled += size + _ROW
        return share

    def next_number(self) -> int:
        self._number = (self._number or self.meta.get("sequence") or 0) + 1
        return self._number

    def wake_at(self, time: int) -> None:
        """Make sure that the pumps are awake at ``time``."""
        self._soonest = min(self._soonest, time)

    def get(self, job_id: str) -> Job | None:
        if job_id not in self._jobs:
            self._jobs[job_id] = self._load(job_id)
        job = self._jobs[job_id]
        if job and (job.delete_at or NEVER) <= self.now:
            if self.read_only:
                return None
            self.delete(job)
        return self._jobs[job_id]

    def _load(self, job_id: str) -> Job | None:
        if (found := self.tables.jobs.load(job_id)) is None:
            return None
        if not (fields := self.readable(found[0], *_JOB)):
            if not (self.checking or self.read_only):
                self.tables.jobs.unindex(job_id)
            return None
        row = self.rows[job_id] = found[1]
        if (size := len(row.payload or "")) > LARGE:  # as an upgrade left it
            fields["large"] = size
            self.handled += size
        job = Job.load(job_id, fields)
        self._filed[job_id], self._last_needs[job_id] = entries_of(job), job.needs or []
        return job

    def all(self, ids: Iterable[str]) -> list[Job]:
        return [job for job in map(self.get, ids) if job]

    def holder_of(self, key: str | None) -> Job | None:
        job_id = key and self.tables.keys.holder(key)
        return self.get(job_id) if job_id else None

    def save(self, job: Job) -> None:
        self._jobs[job.id] = self.changed[job.id] = job
        if job.needs:
            self._last_needs[job.id] = job.needs

    def delete(self, job: Job) -> None:
        self._jobs[job.id] = None
        self.changed.pop(job.id, None)
        self.tables.jobs.delete(job.id)
        self._file(job.id, {})
        self._last_needs.pop(job.id, None)
        self.drop_payloads(job)
        self.handled += len(self.rows[job.id].value or "")
        self.rows[job.id].locator = None
        if job.key:
            self.tables.keys.free(job.key, job.id)

    def move(self, job: Job, state: str, detail: str | None = None) -> None:
        """Every change of state passes here, and adds a line to the history."""
        row = self.rows[job.id]
        tally.count_move(self, job, state, row.history)
        job.state, job.lease, job.graced = state, 0, False
        job.list = row.taken = job.token = job.lease_ends = job.delete_at = None
        job.died = self.now if state in DEAD else None
        if row.history.count("\n") >= LONGEST_HISTORY:  # a full history keeps its first line and its latest
            first, _, rest = row.history.split("\n", 2)
            row.history = f"{first}\n{rest}"
        row.history += f'[{self.now},"{state}",{job.attempt},{to_json(detail) if detail else _NO_DETAIL}]\n'
        self.save(job)

    def flush(self) -> None:
        for job in self.changed.values():
            if needs := self._last_needs.get(job.id):
                job.limits = None if job.needs else ",".join(need["limit"] for need in needs)
            self._file(job.id, entries_of(job))
            indexes, record = indexes_of(job), compact(job)
            if indexes[0] is not None:
                self.wake_at(indexes[0])
            del record["id"]
            self.tables.jobs.write(job, to_json(record), self.rows[job.id], indexes)
        self.changed.clear()

    def _file(self, job_id: str, entries: Entries) -> None:
        before, self._filed[job_id] = self._filed.get(job_id, {}), entries
        for name, position in before.items():
            if entries.get(name) != position:
                self.tables.index.remove(name, position, job_id)
        for name, position in entries.items():
            if before.get(name) != position:
                self.tables.index.add(name, position, job_id)

    def commit(self) -> None:
        while self.at_commit:
            self.at_commit.pop()()
        self.flush()
        if self._number:
            self.meta.set("sequence", self._number)
        # A pump sleeps a second at most, so only nearer times can need a notification.
        if not self.pump and self._soonest < self.now + LONGEST_PUMP_SLEEP:
            self.notify("pump")
