"""One group's position, and the spans of events that it has not finished with, within a step."""

from __future__ import annotations

import json
from collections.abc import Mapping
from itertools import takewhile
from typing import Any

from ...core.records import load
from ..constants import EVENTS_PER_STEP, GROUP_LEASE, GROUP_MAX_DELIVERIES
from ..patterns import matches
from ..record import GroupRecord
from .log import Log
from .tables import Span


class Group:
    def __init__(self, log: Log, record: GroupRecord) -> None:
        self.log, self.record, self.tables = log, record, log.tables
        self.key = (log.name, record.name)

    @classmethod
    def get(cls, log: Log | None, name: str) -> Group | None:
        stored = log and log.tables.group((log.name, name))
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
            group.record.declared = log.tables.now
        vars(group.record).update({key: setup[key] for key in setup.keys() & vars(group.record).keys()})
        group.save()
        return group, False

    @property
    def lease(self) -> int:
        return self.record.lease or GROUP_LEASE

    def save(self) -> None:
        self.tables.save_group(self.key, json.dumps(vars(self.record)), self.record.declared)

    def commit(self) -> None:
        """Save a group that may have moved, and remove what was kept for its sake."""
        self.save()
        if self.log.record.held_by == self.record.name:
            self.log.trim(2 * self.log.page)

    def hold(self, span: Span) -> None:
        if span.first <= span.last:
            self.tables.add_span(self.key, span)
            self.record.pending += span.last - span.first + 1

    def cut(self, span: Span, first: int, last: int) -> None:
        """Take some offsets out of a span, and leave the rest of it as it was."""
        self.tables.delete_span(self.key, span.first)
        self.record.pending -= span.last - span.first + 1
        self.hold(Span(span.first, first - 1, span.deliveries, span.due))
        self.hold(Span(last + 1, span.last, span.deliveries, span.due))

    def finish(self, span: Span, first: int, last: int) -> None:
        self.cut(span, first, last)
        if span.copied:
            self.tables.delete_copy(self.key, first)

    def overlapping(self, first: int, last: int, most: int = EVENTS_PER_STEP) -> list[Span]:
        with self.tables.spans_down_from(self.key, last, most) as spans:
            return list(takewhile(lambda span: span.last >= first, spans))

    def mark_dead(self, span: Span, first: int, last: int, reason: str | None) -> None:
        kept, events = self._withdraw(span, first, last)
        self.tables.add_dead(self.key, kept, events, span.deliveries, reason)

    def is_spent(self, span: Span) -> bool:
        most = self.record.max_deliveries
        return 0 < (GROUP_MAX_DELIVERIES if most is None else most) <= span.deliveries

    def wait(self) -> int | None:
        """Milliseconds until there is something to take."""
        if self.record.position < self.log.record.next or self.record.missed:
            return 0
        due = self.tables.next_due_time(self.key)
        return None if due is None else max(due - self.tables.now, 0)

    def take_again(self, wanted: int, expires: int) -> tuple[list[str], list[int]]:
        """The events that are due again, and their deliveries."""
        events: list[str] = []
        deliveries, budget = [], self.log.page
        while budget and len(events) < wanted and (span := self.tables.first_due_span(self.key)):
            spent, oldest = self.is_spent(span), self.log.record.first
            last = min(span.last, span.first + (budget if spent else min(budget, wanted - len(events))) - 1)
            budget -= last - span.first + 1
            if span.first < oldest and not span.copied:
                self._withdraw(span, span.first, min(span.last, oldest - 1))
            elif spent:
                self.mark_dead(span, span.first, last, "it was not acknowledged in time")
            else:
                _, found = self._withdraw(span, span.first, last)
                self.hold(Span(span.first, last, span.deliveries + 1, expires, span.copied))
                events += found
                deliveries += [span.deliveries + 1] * len(found)
        return events, deliveries

    def take_new(self, wanted: int, expires: int) -> list[str]:
        events: list[str] = []
        record, spans, start = self.record, [], self.record.position
        with self.tables.entries(self.log.name, start, self.log.page if wanted else 0) as rows:
            for kind, due, text in rows:
                fits = record.types is None or matches(record.types, kind)
                if fits and due <= self.tables.now:
                    events.append(text)
                else:
                    spans.append(Span(start, record.position - 1, 1, expires))
                    if fits:
                        spans.append(Span(record.position, record.position, 0, due))
                    start = record.position + 1
                record.position += 1
                if len(events) == wanted:
                    break
        for span in (*spans, Span(start, record.position - 1, 1, expires)):
            self.hold(span)
        return events

    def pass_unwanted(self) -> bool:
        """Pass the events of other types, and give whether one of its own waits."""
        record = self.record
        with self.tables.entries(self.log.name, record.position, self.log.page) as rows:
            for kind, _, _ in rows:
                if record.types is None or matches(record.types, kind):
                    return True
                record.position += 1
        return self.tables.first_due_span(self.key) is not None

    def _withdraw(self, span: Span, first: int, last: int) -> tuple[int, list[str]]:
        """Cut some of a span out. Gives the first offset of it that is still kept, and the events from there."""
        self.cut(span, first, last)
        if span.copied:
            copy = self.tables.copy(self.key, first)
            return first, [copy] if copy else []
        kept = min(max(first, self.log.record.first), last + 1)
        self.record.missed += kept - first
        return kept, self.tables.events(self.log.name, kept, last - kept + 1)
