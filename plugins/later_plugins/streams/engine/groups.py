"""One group's position, and the runs of events that it has not finished with, within a step."""

from __future__ import annotations

import json
from collections.abc import Mapping
from contextlib import closing
from itertools import takewhile
from typing import Any, NamedTuple

from ...core.records import load
from ..patterns import matches
from ..record import PAGE, GroupRecord
from .log import SQL, Log

_LEASE, _MAX_DELIVERIES = 30_000, 5


class Run(NamedTuple):
    first: int
    last: int
    deliveries: int
    due: int
    copied: bool = False


class Group:
    def __init__(self, log: Log, record: GroupRecord) -> None:
        self.log, self.record, self.step = log, record, log.step
        self.key = (log.name, record.name)

    @classmethod
    def get(cls, log: Log | None, name: str) -> Group | None:
        stored = log and log.step.value(SQL.group, (log.name, name))
        return cls(log, load(GroupRecord, json.loads(stored))) if log and stored else None

    @classmethod
    def join(cls, log: Log, name: str, setup: Mapping[str, Any]) -> tuple[Group, bool]:
        """Make or update a group. Also gives whether it reads other types than ``setup`` asks for."""
        group = cls.get(log, name)
        if group is None:
            group = cls(log, GroupRecord(name, log.record.next if setup.get("present") else log.record.first))
        elif setup.get("only_if_new"):
            return group, False
        elif setup.get("types") not in (None, group.record.types or "*") and not setup.get("replace"):
            return group, True
        if "task" in setup:
            if not group.record.task:
                log.record.subscriptions += 1
                log.save()
            group.record.declared = log.step.now
        vars(group.record).update({key: setup[key] for key in setup.keys() & vars(group.record).keys()})
        group.save()
        return group, False

    @property
    def lease(self) -> int:
        return self.record.lease or _LEASE

    def save(self) -> None:
        self.step.execute(SQL.save_group, (*self.key, json.dumps(vars(self.record)), self.record.declared))

    def commit(self) -> None:
        """Save a group that may have moved, and remove what was kept for its sake."""
        self.save()
        if self.log.record.held_by == self.record.name:
            self.log.trim(2 * self.log.page)

    def hold(self, run: Run) -> None:
        if run.first <= run.last:
            self.step.execute(SQL.hold, (*self.key, *run))
            self.record.pending += run.last - run.first + 1

    def cut(self, run: Run, first: int, last: int) -> None:
        """Take some offsets out of a run, and leave the rest of it as it was."""
        self.step.execute(SQL.drop_run, (*self.key, run.first))
        self.record.pending -= run.last - run.first + 1
        self.hold(Run(run.first, first - 1, run.deliveries, run.due))
        self.hold(Run(last + 1, run.last, run.deliveries, run.due))

    def finish(self, run: Run, first: int, last: int) -> None:
        self.cut(run, first, last)
        if run.copied:
            self.step.execute(SQL.drop_copy, (*self.key, first))

    def overlapping(self, first: int, last: int, most: int = PAGE) -> list[Run]:
        with closing(self.step.execute(SQL.runs_down_from, (*self.key, last, most))) as rows:
            return list(takewhile(lambda run: run.last >= first, map(Run._make, rows)))

    def bury(self, run: Run, first: int, last: int, reason: str | None) -> None:
        kept, events = self._withdraw(run, first, last)
        rows = [(*self.key, offset, run.deliveries, reason, text) for offset, text in enumerate(events, kept)]
        self.step.executemany(SQL.bury, rows)

    def is_spent(self, run: Run) -> bool:
        most = self.record.max_deliveries
        return 0 < (_MAX_DELIVERIES if most is None else most) <= run.deliveries

    def wait(self) -> int | None:
        """Milliseconds until there is something to take."""
        if self.record.position < self.log.record.next or self.record.missed:
            return 0
        due = self.step.value(SQL.next_due, self.key)
        return None if due is None else max(int(due) - self.step.now, 0)

    def take_again(self, wanted: int, expires: int) -> tuple[list[str], list[int]]:
        """The events that are due again, and their deliveries."""
        events: list[str] = []
        deliveries, budget = [], self.log.page
        while budget and len(events) < wanted and (run := self._first_due()):
            spent, oldest = self.is_spent(run), self.log.record.first
            last = min(run.last, run.first + (budget if spent else min(budget, wanted - len(events))) - 1)
            budget -= last - run.first + 1
            if run.first < oldest and not run.copied:
                self._withdraw(run, run.first, min(run.last, oldest - 1))
            elif spent:
                self.bury(run, run.first, last, "it was not acknowledged in time")
            else:
                _, found = self._withdraw(run, run.first, last)
                self.hold(Run(run.first, last, run.deliveries + 1, expires, run.copied))
                events += found
                deliveries += [run.deliveries + 1] * len(found)
        return events, deliveries

    def take_new(self, wanted: int, expires: int) -> list[str]:
        events: list[str] = []
        record, runs, start = self.record, [], self.record.position
        with closing(self.step.execute(SQL.entries, (self.log.name, start, self.log.page if wanted else 0))) as rows:
            for kind, due, text in rows:
                fits = record.types is None or matches(record.types, kind)
                if fits and due <= self.step.now:
                    events.append(text)
                else:
                    runs.append(Run(start, record.position - 1, 1, expires))
                    if fits:
                        runs.append(Run(record.position, record.position, 0, due))
                    start = record.position + 1
                record.position += 1
                if len(events) == wanted:
                    break
        for run in (*runs, Run(start, record.position - 1, 1, expires)):
            self.hold(run)
        return events

    def _first_due(self) -> Run | None:
        rows = self.step.execute(SQL.first_due, (*self.key, self.step.now)).fetchall()
        return Run(*rows[0]) if rows else None

    def _withdraw(self, run: Run, first: int, last: int) -> tuple[int, list[str]]:
        """Cut some of a run out. Gives the first offset of it that is still kept, and the events from there."""
        self.cut(run, first, last)
        if run.copied:
            return first, self.step.column(SQL.copy, (*self.key, first))
        kept = min(max(first, self.log.record.first), last + 1)
        self.record.missed += kept - first
        return kept, self.step.column(SQL.events, (self.log.name, kept, last - kept + 1))
