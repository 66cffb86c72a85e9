"""How a process goes on while its store is down: it stops asking, and saves its reports for later."""

from __future__ import annotations

import logging
import os
import threading
import time
from collections import deque
from contextlib import suppress

from ..core.errors import StoreUnavailable
from ..jobs.store import job_store
from ..storage.base import Store, waiting_up_to
from ..storage.forks import forks
from ..storage.watch import LOOK_EVERY as LOOK_EVERY
from ..storage.watch import watch
from . import reports
from .reports import Report
from .spool import Spool

log = logging.getLogger("later")

_LAST_TRIES = 3.0
_MOST_REFUSED = 3
"""So many reports may be refused before the rest are left for later. One that can never be told holds up no other."""


class StoreLink:
    """This process's way to one store. It knows whether the store is down, and saves reports until it is back."""

    def __init__(self, store: Store) -> None:
        self._store, self._spool = store, Spool(store)
        self._telling = threading.Lock()
        self._in_memory: deque[Report] = deque()
        self._watch = found = watch(store)
        self.ask, self.note_failure, self.mark_down = found.ask, found.note_failure, found.mark_down

    @property
    def down(self) -> bool:
        return self._watch.down

    def tell(self, report: Report) -> None:
        """Now or later, without waiting. If the disk fails too, the report lasts only as long as this process."""
        try:
            self.ask(lambda: self._tell(report))
        except StoreUnavailable:
            self.tell_later(report)

    def tell_later(self, report: Report) -> None:
        if not self.keep(report):
            self._in_memory.append(report)

    def keep(self, report: Report) -> bool:
        """Leave a report for any worker on this machine to tell. False if the disk will not take it."""
        try:
            self._spool.add(reports.dumps(report))
        except OSError as error:
            log.error("an outcome cannot wait for the store on disk, so its process must stay up: %s", error)
            return False
        return True

    def catch_up(self) -> None:
        """Tell what has been kept, as far as the store will hear it."""
        with self._telling, suppress(StoreUnavailable), waiting_up_to(0):
            refused = 0
            for report in list(self._in_memory):
                if self._told(report):
                    self._in_memory.remove(report)
                elif (refused := refused + 1) >= _MOST_REFUSED:
                    return
            for path in self._spool.files():
                try:
                    if self._told(reports.loads(path.read_text())):
                        path.unlink()
                    elif (refused := refused + 1) >= _MOST_REFUSED:
                        return
                except FileNotFoundError:  # another worker has told it
                    continue
                except (OSError, ValueError, LookupError, TypeError) as error:
                    log.error("the outcome in %s is set aside: %r", path, error)
                    with suppress(OSError):
                        path.rename(path.with_suffix(".damaged"))

    def flush_before_exit(self) -> None:
        """Try for a few seconds to send the saved reports, and log any that are left."""
        end = time.monotonic() + _LAST_TRIES
        while (kept := len(self._spool.files())) or self._in_memory:
            if time.monotonic() >= end:
                if kept:
                    where = self._spool.folder
                    log.warning("%d outcome(s) stay in %s, for the next worker on this machine to record", kept, where)
                if self._in_memory:
                    log.error("%d outcome(s) are lost, and their jobs end with their leases", len(self._in_memory))
                return
            if not self.down:
                self.catch_up()
            time.sleep(LOOK_EVERY / 5)

    def _told(self, report: Report) -> bool:
        """False if the store refuses it. Raises if the store does not answer at all."""
        try:
            self._tell(report)
        except StoreUnavailable:
            self._store.identify()
            return False
        return True

    def _tell(self, report: Report) -> None:
        try:
            with forks.held_off():
                reports.tell(job_store(self._store), report)
        except StoreUnavailable:
            raise
        except Exception:  # the job's lease will end it
            log.exception("an outcome could not be recorded")


def store_link(store: Store) -> StoreLink:
    """A forked process starts afresh, since its parent's thread is not there."""
    found = store.part(redis=_by_process, sqlite=_by_process)
    if (pid := os.getpid()) not in found:
        watch(store).when_back = found.setdefault(pid, StoreLink(store)).catch_up
    return found[pid]


def _by_process(_: Store) -> dict[int, StoreLink]:
    return {}
