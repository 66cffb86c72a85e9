"""Renews the leases that this process holds, from a thread of its own."""

from __future__ import annotations

import logging
import os
import threading
import time
from collections.abc import Callable, Iterable

from ..core.errors import StoreUnavailable
from ..core.settings import settings
from ..storage.base import LONGEST_SLEEP
from .deputy import Deputy
from .renewing import Lease, renew

log = logging.getLogger("later")


class _Keeper:
    def __init__(self) -> None:
        self._deputy: Deputy | None = None
        self._reset()
        os.register_at_fork(after_in_child=self._reset)

    def _reset(self) -> None:
        if self._deputy:
            self._deputy.let_go()
        self._deputy = None
        self._held: set[Lease] = set()
        self._sources: set[Callable[[], Iterable[Lease]]] = set()
        self._starting = threading.Lock()
        self._thread: threading.Thread | None = None

    def hold(self, lease: Lease) -> None:
        if lease not in self._held:
            self._held.add(lease)
            if deputy := self._deputy:
                deputy.tell(lease, True)
            if self._thread is None:
                self._start()

    def drop(self, lease: Lease) -> None:
        if lease in self._held:
            self._held.discard(lease)
            if deputy := self._deputy:
                deputy.tell(lease, False)

    def use_deputy(self) -> None:
        """For a worker that runs jobs in its main process, where one may block every thread."""
        self._deputy = self._deputy or Deputy(self._held.copy)

    def dismiss_deputy(self) -> None:
        deputy, self._deputy = self._deputy, None
        if deputy:
            deputy.stop()

    def watch(self, source: Callable[[], Iterable[Lease]]) -> None:
        """Also renew whatever ``source`` lists each time, for a host that knows best what it holds."""
        self._sources.add(source)
        self._start()

    def _start(self) -> None:
        with self._starting:
            if self._thread is None:
                self._thread = threading.Thread(target=self._run, name="later-leases", daemon=True)
                self._thread.start()

    def _run(self) -> None:
        renewed = time.monotonic()
        while True:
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
        if deputy := self._deputy:
            deputy.refresh()
        renew(self._held.copy().union(*(source() for source in self._sources.copy())))


leases = _Keeper()
