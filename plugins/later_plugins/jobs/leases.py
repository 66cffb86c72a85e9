"""Renews the leases that this process holds, from a thread that no job or broker can keep busy."""

from __future__ import annotations

import logging
import os
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterable

from ..core.errors import StoreUnavailable
from ..core.settings import settings
from ..storage.base import LONGEST_SLEEP, Store, waiting_up_to
from ..storage.forks import forks
from .store import job_store

log = logging.getLogger("later")

Lease = tuple[Store, str, str]
"""The store, the job's id and the holder's token."""

_CHUNK = 500


class _Keeper:
    def __init__(self) -> None:
        self._reset()
        os.register_at_fork(after_in_child=self._reset)

    def _reset(self) -> None:
        self._held: set[Lease] = set()
        self._sources: set[Callable[[], Iterable[Lease]]] = set()
        self._starting = threading.Lock()
        self._thread: threading.Thread | None = None

    def hold(self, lease: Lease) -> None:
        self._held.add(lease)
        if self._thread is None:
            self._start()

    def drop(self, lease: Lease) -> None:
        self._held.discard(lease)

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
        by_store: dict[Store, list[tuple[str, str]]] = defaultdict(list)
        leases = self._held.copy().union(*(source() for source in self._sources.copy()))
        for store, job_id, token in leases:
            by_store[store].append((job_id, token))
        for store, held in by_store.items():
            for start in range(0, len(held), _CHUNK):
                with forks.held_off(), waiting_up_to(0):
                    job_store(store).renew(held[start : start + _CHUNK])


leases = _Keeper()
