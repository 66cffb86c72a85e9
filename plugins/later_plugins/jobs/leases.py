"""Renews the leases that this process holds, from a thread of its own."""

from __future__ import annotations

import logging
import os
import threading
import time
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from ..core.errors import StoreUnavailable
from ..core.settings import settings
from ..storage.base import LONGEST_SLEEP
from .renewing import Lease, renew

if TYPE_CHECKING:
    from .lease_process import LeaseProcess

log = logging.getLogger("later")


class _Keeper:
    def __init__(self) -> None:
        self._lease_process: LeaseProcess | None = None
        self._reset()
        os.register_at_fork(after_in_child=self._reset)

    def _reset(self) -> None:
        if self._lease_process:
            self._lease_process.let_go()
        self._lease_process = None
        self._held: set[Lease] = set()
        self._sources: set[Callable[[], Iterable[Lease]]] = set()
        self._starting = threading.Lock()
        self._thread: threading.Thread | None = None

    def hold(self, lease: Lease) -> None:
        if lease not in self._held:
            self._held.add(lease)
            if lease_process := self._lease_process:
                lease_process.tell(lease, True)
            if self._thread is None:
                self._start()

    def drop(self, lease: Lease) -> None:
        if lease in self._held:
            self._held.discard(lease)
            if lease_process := self._lease_process:
                lease_process.tell(lease, False)

    def use_lease_process(self) -> None:
        """For a worker that runs jobs in its main process, where one may block every thread."""
        from .lease_process import LeaseProcess

        self._lease_process = self._lease_process or LeaseProcess(self._held.copy)

    @property
    def jobs_run_here(self) -> bool:
        """Whether this is such a worker."""
        return self._lease_process is not None

    def stop_lease_process(self) -> None:
        lease_process, self._lease_process = self._lease_process, None
        if lease_process:
            lease_process.stop()

    def add_source(self, source: Callable[[], Iterable[Lease]]) -> None:
        """Also renew whatever ``source`` lists each time, for a host that knows best what it holds."""
        self._sources.add(source)
        self._start()

    def _start(self) -> None:
        with self._starting:
            if self._thread is None:
                self._thread = threading.Thread(target=self._run, name="later-leases", daemon=True)
                self._thread.start()

    def _run(self) -> None:
        renewed, interval = time.monotonic(), settings().lease / 4_000
        while True:
            if self._held or self._sources or self._lease_process:  # a test may be changing the settings otherwise
                interval = settings().lease / 4_000
            time.sleep(min(interval, LONGEST_SLEEP) / 4)
            if time.monotonic() - renewed >= interval:
                try:
                    self._renew()
                    renewed = time.monotonic()
                except StoreUnavailable as error:
                    log.debug("leases were not renewed: %s", error)
                except Exception:
                    log.exception("leases were not renewed")

    def _renew(self) -> None:
        if lease_process := self._lease_process:
            lease_process.refresh()
        renew(self._held.copy().union(*(source() for source in self._sources.copy())))


leases = _Keeper()
