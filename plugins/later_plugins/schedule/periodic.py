"""A pump's part in schedules: fires those of its broker that were made at run time, and those that it declares."""

from __future__ import annotations

import logging
import time

from ..core.durations import MINUTE, SECOND
from ..core.errors import StoreUnavailable
from ..core.host_api import Host
from ..jobs.constants import MOST_BYTES
from ..jobs.record import NEVER
from ..storage.base import Store
from .declared import Declared
from .occurrences import MOST_RUNS, advance
from .pages import DueSchedules
from .record import Change
from .store import schedule_store

log = logging.getLogger("later")

_BUDGET = 100
_LOOK_EVERY = 0.25
_LONGEST_GAP = 5 * SECOND
"""A pump that has not seen the store for longer was frozen or cut off, and has missed what fell due meanwhile."""


class ScheduleWork:
    def __init__(self, store: Store, host: Host) -> None:
        self._store, self._host = store, host
        self._declared = Declared(store, host)
        self._seen = self._since = self._edits = 0
        self._looked = self._due = float("-inf")

    def beat(self) -> None:
        """Leaves the writing to the next tick, so that a test may set its clock before a schedule takes its place."""
        self._due = float("-inf")
        self._declared.refresh()

    def tick(self) -> int | None:
        began = time.monotonic()
        # A busy pump turns far more often than it need look. A virtual clock may have jumped, though.
        if self._store.clock is None and (wait := min(self._looked + _LOOK_EVERY, self._due) - began) > 0:
            return int(wait * 1_000) + 1
        reply = schedule_store(self._store).look(self._host.broker, _BUDGET)
        self._looked, now = time.monotonic(), reply.now
        if not 0 <= now - self._seen <= (0 if self._store.clock else _LONGEST_GAP):
            self._since = now
        if reply.edits != self._edits:
            self._declared.read_again()
        self._seen, self._edits = now, reply.edits

        if reply.due:
            self._fire(reply)
        next_time = min(reply.next, self._declared.renew_and_fire(now, self._since, _BUDGET))
        self._due = self._looked + (next_time - now) / 1_000
        if next_time >= NEVER:
            return None
        spent = 0 if self._store.clock else int((time.monotonic() - self._looked) * 1_000)
        return max(next_time - now - spent, 0)

    def _fire(self, reply: DueSchedules) -> None:
        # What another pump is still working through was not missed.
        since = self._since if self._store.clock else min(self._since, reply.since or NEVER)
        changes, runs, total = [], 0, 0
        for record, size in reply.due:
            try:
                changes.append(advance(self._store, record, reply.now, since, size))
            except StoreUnavailable:
                raise
            except Exception as error:  # such as a zone that this machine lacks
                log.error("the schedule %r is held up: %s", record.terms.name, error)
                changes.append(Change(record, not_before=reply.now + MINUTE))
            runs, total = runs + len(changes[-1].runs), total + size * len(changes[-1].runs)
            if runs >= MOST_RUNS or total >= MOST_BYTES:
                break
        schedule_store(self._store).fire(self._host.broker, changes, since)
