"""A pump's part in an upgrade: moves what old senders still write, and gives brokers their present names."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from ..core.host_api import Host
from ..jobs.store import job_store
from ..runtime.brokers import renamed
from ..schedule.record import Change, Record
from ..schedule.store import scan, schedule_store
from ..storage.base import Store
from .pages import Page
from .store import upgrade_store

log = logging.getLogger("later")


class UpgradeWork:
    def __init__(self, store: Store, host: Host) -> None:
        self._store, self._host = store, host
        self._steps = upgrade_store(store)
        self._names: dict[str, str] = {}
        self._settled: bool | None = None
        self._sweep: Iterator[None] | None = None
        self._look_for_old = self._warned = False

    def beat(self) -> None:
        self._look_for_old = True
        if self._settled is None:
            if not (settled := self._steps.is_settled(self._host.broker)):
                # Before the first tick, at which a declared schedule would take a new place under its new name.
                for record in scan(self._store):
                    if record.versions:
                        self._rename_schedule(record)
            self._settled = settled

    def tick(self) -> int | None:
        if self._look_for_old:
            self._move_late_records()
        elif self._settled is False:
            sweep, self._sweep = self._sweep or self._settle(), None  # one that raises is begun again
            if next(sweep, True):
                self._settled = True
            else:
                self._sweep = sweep
        return 0 if self._look_for_old or self._settled is False else None

    def _move_late_records(self) -> None:
        brokers = self._steps.move()
        self._look_for_old = brokers is not None
        if brokers and not self._warned:
            log.warning("a process with an older later-plugins still sends to %s: restart it", self._store.location)
            self._warned = True
        if any(self._new_name(broker) != broker for broker in brokers or ()):
            self._settled = False

    def _settle(self) -> Iterator[None]:
        """A draft may become a job, or a job a draft, behind the sweep. So it goes round until it finds nothing."""
        has_address, found = "://" in self._host.broker, True
        while found:
            found = False
            for number, record in enumerate(scan(self._store) if has_address else ()):
                if self._rename_schedule(record) or number % 100 == 0:
                    yield
            for page in chain(self._steps.draft_pages(), self._steps.job_pages() if has_address else ()):
                found |= self._rename(page)
                yield
        self._steps.settle(self._host.broker, self._changes)

    @property
    def _changes(self) -> dict[str, str]:
        return {old: new for old, new in self._names.items() if old != new}

    def _new_name(self, stored: str) -> str:
        if stored not in self._names:
            name = renamed(stored, self._host.broker)
            if name != stored:  # a name that a live worker goes by is not an old one
                routes = (route for worker in job_store(self._store).workers() for route in worker.routes)
                name = stored if any(route.startswith(f"{stored}|") for route in routes) else name
            self._names[stored] = name
        return self._names[stored]

    def _rename(self, page: Page) -> bool:
        known = self._changes
        old = {broker for broker in page(known) if self._new_name(broker) != broker}
        if old - known.keys():
            page(self._changes)
        return bool(old)

    def _rename_schedule(self, record: Record) -> bool:
        """No pump fires it under its old name. One that has been made under the new name since is the later word."""
        terms, schedules = record.terms, schedule_store(self._store)
        if (broker := self._new_name(terms.broker)) == terms.broker:
            return False
        draft = schedules.draft(terms.id)
        if draft or record.versions:
            schedules.edit(Change(replace(record, terms=replace(terms, broker=broker), stamp=""), draft=draft))
        schedules.edit(Change(record, delete=True))
        return True
