"""One stream's log and its retention, within a step."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from ...core.records import load
from ...jobs.record import NEVER
from ...storage.sql import Queries, Schema
from ...storage.sqlite import Step
from ..record import DEFAULTS, PAGE, StreamRecord

SQL = Queries(Path(__file__).parent.parent / "sql" / "streams.sql")
SCHEMA = Schema("streams", Path(__file__).parent.parent / "sql" / "migrations")

_PAGE_BYTES = 8 * 1024 * 1024


class Log:
    def __init__(self, step: Step, record: StreamRecord) -> None:
        self.step, self.record, self.name = step, record, record.name

    @classmethod
    def get(cls, step: Step, name: str) -> Log | None:
        stored = step.value(SQL.stream, (name,))
        return cls(step, load(StreamRecord, json.loads(stored))) if stored else None

    @classmethod
    def open(cls, step: Step, name: str) -> Log:
        if log := cls.get(step, name):
            return log
        record = StreamRecord(name)
        vars(record).update(DEFAULTS.get(name, {}))
        step.execute(SQL.add_stream, (json.dumps(vars(record)), name))
        return cls(step, record)

    @property
    def page(self) -> int:
        """How many events one step may read."""
        return max(1, min(PAGE, _PAGE_BYTES // self.record.largest))

    def save(self) -> None:
        self.step.execute(SQL.save_stream, (json.dumps(vars(self.record)), self.name))

    def schemas(self) -> dict[str, Any]:
        return {"version": self.record.version, **dict(self.step.execute(SQL.schemas, (self.name,)).fetchall())}

    def notify(self) -> None:
        self.step.notify(f"stream:{self.name}")
        if self.record.subscriptions:
            self.step.notify("pump")

    def append(
        self,
        version: str,
        entries: Sequence[str],
        delay: int | None,
        hear: Callable[[str, int, int, str], None] | None = None,
    ) -> Any:
        record, now = self.record, self.step.now
        if record.version != version:
            return self.schemas()
        start, due = record.next, now + (delay or 0)
        rows = [
            (self.name, offset, due, due > now, kind, f"[{offset},{now},{due},{body}")
            for offset, (kind, body) in enumerate(zip(entries[::2], entries[1::2], strict=True), start)
        ]
        self.step.executemany(SQL.append, rows)
        record.next += len(rows)
        record.largest = max(record.largest, *(len(row[-1]) for row in rows))
        if hear:
            for _, offset, _, _, kind, text in rows:
                hear(kind, offset, due, text)
        if self._trim_is_due():
            self.trim(len(entries) + self.page)  # more than it adds, so retention keeps up with no pump alive
        else:
            self.save()
        self.notify()
        return [start, now]

    def trim(
        self, budget: int, *, compact: bool = False, before: int | None = None, force: bool = False
    ) -> tuple[int, bool]:
        """Remove up to ``budget`` events and save the record. Gives how many went, and whether more are to go."""
        record, now, start = self.record, self.step.now, self.record.first
        needs = [
            (min(json.loads(group)["position"], record.next if held is None else held), name)
            for name, group, held in self.step.execute(SQL.groups, (self.name,))
        ]
        floor, holder = min(needs, default=(record.next, None))
        surplus = 0 if record.max_events is None else record.next - record.max_events
        if compact:
            surplus = max(surplus, (floor if needs else 0) if before is None else before)

        stay = None
        with closing(self.step.execute(SQL.dues, (self.name, start, budget))) as rows:
            for (due,) in rows:
                if stay := self._stay(record.first, due, surplus, floor, force):
                    break
                record.first += 1
        if record.first > start:
            self.step.execute(SQL.trim, (self.name, record.first))

        more = not stay and record.first < record.next
        wake, held = stay or (NEVER, False)
        record.held_by = holder if held else None
        record.trim_at = now if more else max(wake, now + 1_000) if wake < NEVER else None
        self.step.execute(SQL.set_trim_at, (record.trim_at, self.name))
        self.save()
        return record.first - start, more

    def _stay(self, offset: int, due: int, surplus: int, floor: int, force: bool) -> tuple[int, bool] | None:
        """If the event must stay: until when, and whether for a group's sake alone."""
        record, now = self.record, self.step.now
        if due > now and not (force and offset < surplus):
            return due, False
        expires = NEVER if record.retention is None else due + record.retention
        if offset >= surplus and expires > now:
            return expires, False
        forced = NEVER if record.force_after is None else due + record.force_after
        return (forced, True) if offset >= floor and not force and forced > now else None

    def _trim_is_due(self) -> bool:
        record = self.record
        if record.trim_at is not None and record.trim_at <= self.step.now:
            return True
        if record.max_events is not None and record.next - record.first > record.max_events:
            return not record.held_by or record.force_after == 0
        return record.retention is not None and record.trim_at is None and not record.held_by
