"""The schedules that one worker declares. Nobody else fires them, so they stop when the last such worker does."""

from __future__ import annotations

import logging
from dataclasses import dataclass

from ..core.errors import ConfigurationError, StoreUnavailable
from ..core.hosts import Host
from ..core.settings import settings
from ..jobs.record import NEVER
from ..storage.base import Store
from .definition import Definition, declarations
from .fingerprints import fingerprint
from .occurrences import MOST_RUNS, advance
from .record import Change, Record, Terms
from .store import schedule_store

log = logging.getLogger("later")


@dataclass
class _Entry:
    terms: Terms
    draft: str
    version: str
    wake: int = 0
    """When its record is next worth reading."""
    joined: int | None = None
    """When this worker first vouched for it."""
    complaint: str | None = None

    def complain(self, text: str | None) -> None:
        if text and text != self.complaint:
            log.warning("this worker does not fire its schedule %r: %s", self.terms.name, text)
        self.complaint = text


class Declared:
    def __init__(self, store: Store, host: Host) -> None:
        self._store, self._host = store, host
        self._settings = settings()
        self._met: set[Definition] = set()
        self._entries: dict[str, _Entry] = {}

    def refresh(self) -> None:
        """Takes up new declarations. One that cannot work raises once, which stops a worker that is starting."""
        self.read_again()
        if self._settings is not settings():  # the default zone may have changed
            self._settings, self._met = settings(), set()
        for definition in declarations():
            if definition in self._met or definition.call.host.broker != self._host.broker:
                continue
            try:
                terms, draft = definition.settle()
            except StoreUnavailable:
                raise
            except Exception as error:
                self._met.add(definition)
                raise ConfigurationError(f"the schedule {definition.name!r} cannot run: {error}") from error
            self._met.add(definition)
            version = fingerprint([definition.version, terms], strict=False)
            if terms.id not in self._entries or self._entries[terms.id].version != version:
                self._entries[terms.id] = _Entry(terms, draft, version)

    def read_again(self) -> None:
        for entry in self._entries.values():
            entry.wake = 0

    def attend(self, now: int, since: int, budget: int) -> int:
        """Vouches for and fires a bounded share of them, and returns when there is more to do."""
        ready = sorted((entry for entry in self._entries.values() if entry.wake <= now), key=lambda entry: entry.wake)
        if ready := ready[:budget]:
            schedules = schedule_store(self._store)
            records = {record.terms.id: record for record in schedules.read([entry.terms.id for entry in ready])}
            writes, runs = [], 0
            for entry in ready:
                old = records.get(entry.terms.id)
                change, wake = self._plan(entry, old, now, since)
                if change is None or _same(change.record, old):
                    entry.wake, entry.joined = wake, entry.joined or now
                    continue
                writes.append((entry, change, wake))
                if (runs := runs + len(change.runs)) >= MOST_RUNS:
                    break
            made = schedules.fire(self._host.broker, [change for _, change, _ in writes]) if writes else []
            for (entry, _, wake), done in zip(writes, made, strict=True):
                if done:
                    entry.wake, entry.joined = wake, entry.joined or now
        return min((entry.wake for entry in self._entries.values()), default=NEVER)

    def _plan(self, entry: _Entry, old: Record | None, now: int, since: int) -> tuple[Change | None, int]:
        if old and not old.versions:
            entry.complain("one made with Schedule.create has that name; delete that one, or rename this")
            return None, NEVER
        record = old or Record.under(entry.terms, None, now)
        record = record.vouched(entry.version, now, settings().lease, newcomer=entry.joined is None)
        if (leader := record.leading(now)) and leader != entry.version:
            entry.complain("a newer worker declares it differently")
            return Change(record), record.versions[leader]
        entry.complain(None)
        change = advance(self._store, Record.under(entry.terms, record, now), now, max(since, entry.joined or now))
        change.draft = entry.draft if change.runs else None
        return change, NEVER if change.record.paused else change.record.next


def _same(record: Record, old: Record | None) -> bool:
    return old is not None and record == old and list(record.versions) == list(old.versions)
