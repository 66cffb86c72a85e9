"""The schedules that one worker declares. Nobody else fires them, so they stop when the last such worker does."""

from __future__ import annotations

import logging
from dataclasses import dataclass, replace

from ..core.calls import NotSent
from ..core.errors import ConfigurationError, StoreUnavailable
from ..core.host_api import Host
from ..core.settings import settings
from ..jobs.constants import MOST_BYTES
from ..jobs.record import NEVER
from ..storage.base import Store
from ..storage.current import serves
from .definition import Definition, declarations
from .fingerprints import fingerprint
from .occurrences import MOST_RUNS, advance
from .record import Change, Record, Terms
from .store import schedule_store

log = logging.getLogger("later")

_LOOK_AGAIN_IN = 1_000


@dataclass
class _Entry:
    terms: Terms
    definition: Definition
    version: str
    wake: int = 0
    """When its record is next worth reading."""
    joined: int | None = None
    """When this worker first vouched for it."""
    reserved: int = 0
    """The end of this worker's last reservation of its runs."""
    size: int = MOST_BYTES
    """That of its last run's payload. Until there has been one, it is taken to be large."""
    complaint: str | None = None

    def complain(self, text: str | None) -> None:
        if text and text != self.complaint:
            log.warning("this worker does not fire its schedule %r: %s", self.terms.name, text)
        self.complaint = text


_Write = tuple[_Entry, Change, int]
"""A change, and when to wake once it is made."""


class Declared:
    def __init__(self, store: Store, host: Host) -> None:
        self._store, self._host = store, host
        self._settings = settings()
        self._met: set[Definition] = set()
        self._foreign: set[Definition] = set()
        self._entries: dict[str, _Entry] = {}

    def refresh(self) -> None:
        """Takes up new declarations. One that cannot work raises once, which stops a worker that is starting."""
        self.read_again()
        if self._settings is not settings():  # the default zone may have changed
            self._settings, self._met = settings(), set()
        for declared in declarations():
            if declared in self._met:
                continue
            definition = declared.settled()
            if not serves(self._host, definition.call.host):
                if type(definition.call.host) is type(self._host) and declared not in self._foreign:
                    log.warning("this worker does not fire the schedule %r, which is another app's", declared.name)
                self._foreign.add(declared)
                continue
            try:
                terms = definition.terms()
            except StoreUnavailable:
                raise
            except Exception as error:
                self._met.add(declared)
                raise ConfigurationError(f"the schedule {definition.name!r} cannot run: {error}") from error
            self._met.add(declared)
            version = fingerprint([definition.version, terms], strict=False)
            if terms.id not in self._entries or self._entries[terms.id].version != version:
                self._entries[terms.id] = _Entry(terms, definition, version)

    def read_again(self) -> None:
        for entry in self._entries.values():
            entry.wake = 0

    def renew_and_fire(self, now: int, since: int, budget: int) -> int:
        """Vouches for and fires a bounded share of them, and returns when there is more to do."""
        ready = sorted((entry for entry in self._entries.values() if entry.wake <= now), key=lambda entry: entry.wake)
        if ready := ready[:budget]:
            schedules = schedule_store(self._store)
            records = {record.terms.id: record for record in schedules.read([entry.terms.id for entry in ready])}
            writes, runs, total = [], 0, 0
            for entry in ready:
                old = records.get(entry.terms.id)
                change, wake = self._plan(entry, old, now, since)
                if change is None or _same(change.record, old):
                    entry.wake, entry.joined = wake, entry.joined or now
                    continue
                writes.append((entry, change, wake))
                runs, total = runs + len(change.runs), total + entry.size * len(change.runs)
                if runs >= MOST_RUNS or total >= MOST_BYTES:
                    break
            writes = self._sent(writes, records, now)
            made = schedules.fire(self._host.broker, [change for _, change, _ in writes]) if writes else []
            for (entry, _, wake), done in zip(writes, made, strict=True):
                if done:
                    entry.wake, entry.joined = wake, entry.joined or now
        return min((entry.wake for entry in self._entries.values()), default=NEVER)

    def _sent(self, writes: list[_Write], records: dict[str, Record], now: int) -> list[_Write]:
        """Fills in the runs. Sending one runs the application's hooks, so of all workers only the first may."""
        others = [write for write in writes if not write[1].runs]
        if not (firing := [write for write in writes if write[1].runs]):
            return others
        until = now + settings().lease
        reservations = []
        for entry, change, _ in firing:
            old = Record.under(entry.terms, records.get(entry.terms.id), now)
            reservations.append(Change(replace(old, versions=change.record.versions, reserved=until)))
            entry.reserved = until
        made = schedule_store(self._store).fire(self._host.broker, reservations)
        for (entry, change, wake), reservation, done in zip(firing, reservations, made, strict=True):
            if done:
                others.append((entry, _with_runs(entry, change, reservation), wake))
            else:
                entry.reserved = 0
        return others

    def _plan(self, entry: _Entry, old: Record | None, now: int, since: int) -> tuple[Change | None, int]:
        if old and not old.versions:
            entry.complain("one made with Schedule.create has that name; delete that one, or rename this")
            return None, NEVER
        if old and old.reserved > now and old.reserved != entry.reserved:
            return None, min(old.reserved, now + _LOOK_AGAIN_IN)
        record = replace(old, reserved=0) if old else Record.under(entry.terms, None, now)
        record = record.vouched(entry.version, now, settings().lease, newcomer=entry.joined is None)
        if (leader := record.leading(now)) and leader != entry.version:
            entry.complain("a newer worker declares it differently")
            return Change(record), record.versions[leader]
        entry.complain(None)
        since = max(since, entry.joined or now)
        change = advance(self._store, Record.under(entry.terms, record, now), now, since, entry.size)
        return change, NEVER if change.record.paused else change.record.next


def _with_runs(entry: _Entry, change: Change, reservation: Change) -> Change:
    """A run that the application's hooks refuse is passed over, as it would be by the host's own scheduler."""
    runs, record = (
        [],
        replace(
            reservation.record, next=change.record.next, reserved=0, asked=change.record.asked, stamp=reservation.stamp
        ),
    )
    for run in change.runs:
        try:
            runs.append(entry.definition.run(run["id"]) | run)
        except StoreUnavailable:
            raise
        except NotSent as error:
            log.warning("the schedule %r passes over a run: %s", entry.terms.name, error)
        except (Exception, SystemExit):
            log.exception("the schedule %r passes over a run that could not be sent", entry.terms.name)
        else:
            entry.size = len(runs[-1]["payload"])
            record = replace(record, last=run["owner"]["at"], last_job=run["id"])
    return Change(record, draft="{}", runs=runs)


def _same(record: Record, old: Record | None) -> bool:
    return old is not None and record == old and list(record.versions) == list(old.versions)
