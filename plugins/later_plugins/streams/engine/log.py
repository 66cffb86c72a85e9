"""One stream's log and its retention, within a step."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from typing import Any

from ...core.records import load
from ...jobs.record import NEVER
from ..constants import EVENT_BYTES_PER_STEP, EVENTS_PER_STEP, SHORTEST_TRIM_WAIT
from ..record import DEFAULTS, StreamRecord
from .tables import Tables


class Log:
    def __init__(self, tables: Tables, record: StreamRecord) -> None:
        self.tables, self.record, self.name = tables, record, record.name

    @classmethod
    def get(cls, tables: Tables, name: str) -> Log | None:
        stored = tables.stream(name)
        return cls(tables, load(StreamRecord, json.loads(stored))) if stored else None

    @classmethod
    def open(cls, tables: Tables, name: str) -> Log:
        if log := cls.get(tables, name):
            return log
        record = StreamRecord(name)
        vars(record).update(DEFAULTS.get(name, {}))
        tables.add_stream(name, json.dumps(vars(record)))
        return cls(tables, record)

    @property
    def page(self) -> int:
        """How many events one step may read."""
        return max(1, min(EVENTS_PER_STEP, EVENT_BYTES_PER_STEP // self.record.largest))

    def save(self) -> None:
        self.tables.save_stream(self.name, json.dumps(vars(self.record)))

    def schemas(self) -> dict[str, Any]:
        return {"version": self.record.version, **self.tables.schemas(self.name)}

    def notify(self) -> None:
        self.tables.notify(f"stream:{self.name}")
        if self.record.subscriptions:
            self.tables.notify("pump")

    def append(
        self,
        version: str,
        entries: Sequence[str],
        delay: int | None,
        hear: Callable[[str, int, int, str], None] | None = None,
    ) -> Any:
        record, now = self.record, self.tables.now
        if record.version != version:
            return self.schemas()
        start, due = record.next, now + (delay or 0)
        rows = [
            (self.name, offset, due, due > now, kind, f"[{offset},{now},{due},{body}")
            for offset, (kind, body) in enumerate(zip(entries[::2], entries[1::2], strict=True), start)
        ]
        self.tables.append(rows)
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
        record, now, start = self.record, self.tables.now, self.record.first
        needs = [
            (min(json.loads(group)["position"], record.next if held is None else held), name)
            for name, group, held in self.tables.groups(self.name)
        ]
        floor, holder = min(needs, default=(record.next, None))
        surplus = 0 if record.max_events is None else record.next - record.max_events
        if compact:
            surplus = max(surplus, (floor if needs else 0) if before is None else before)

        stay = None
        with self.tables.due_times(self.name, start, budget) as rows:
            for (due,) in rows:
                if stay := self._stay(record.first, due, surplus, floor, force):
                    break
                record.first += 1
        if record.first > start:
            self.tables.delete_events(self.name, record.first)

        more = not stay and record.first < record.next
        wake, held = stay or (NEVER, False)
        record.held_by = holder if held else None
        record.trim_at = now if more else max(wake, now + SHORTEST_TRIM_WAIT) if wake < NEVER else None
        self.tables.set_trim_time(self.name, record.trim_at)
        self.save()
        return record.first - start, more

    def _stay(self, offset: int, due: int, surplus: int, floor: int, force: bool) -> tuple[int, bool] | None:
        """If the event must stay: until when, and whether for a group's sake alone."""
        record, now = self.record, self.tables.now
        if due > now and not (force and offset < surplus):
            return due, False
        expires = NEVER if record.retention is None else due + record.retention
        if offset >= surplus and expires > now:
            return expires, False
        forced = NEVER if record.force_after is None else due + record.force_after
        return (forced, True) if offset >= floor and not force and forced > now else None

    def _trim_is_due(self) -> bool:
        record = self.record
        if record.trim_at is not None and record.trim_at <= self.tables.now:
            return True
        if record.max_events is not None and record.next - record.first > record.max_events:
            return not record.held_by or record.force_after == 0
        return record.retention is not None and record.trim_at is None and not record.held_by
