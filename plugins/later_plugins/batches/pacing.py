"""Publishes the members that are added in quick succession together, which saves each a round trip to the broker."""

from __future__ import annotations

import contextvars
import os
import threading
import time
from collections.abc import Sequence

from ..core.host_api import Host
from ..core.messages import Outgoing
from ..jobs.publishing import publish
from ..storage.base import Store
from ..storage.forks import forks

_INTERVAL = 0.02
"""A single member that comes within so many seconds of the last publishing waits until they are over."""


class Pacer:
    """What it holds is in the store already, so if the process dies, workers take it as they do a lost message."""

    def __init__(self) -> None:
        self._process = os.getpid()
        self._lock = threading.RLock()
        self._target: tuple[Store, Host] | None = None
        self._held: list[Outgoing] = []
        self._next = 0.0

    def publish(self, store: Store, host: Host, outgoing: Sequence[Outgoing]) -> None:
        # An eager job, or one under a virtual clock, belongs in its caller's thread. A host that keeps jobs may be
        # asked for this one by the caller's next line. A forked child may leave without ending the block.
        if not outgoing or host.keeps_jobs or store.clock or host.eager or os.getpid() != self._process:
            publish(store, host, outgoing)
            return
        with self._lock:
            if self._target != (store, host):
                self.flush()
                self._target = store, host
            self._held += outgoing
            if len(outgoing) > 1 or (wait := self._next - time.monotonic()) <= 0:
                self.flush()
            elif len(self._held) == 1:
                self._flush_in(wait)

    def flush(self) -> None:
        if os.getpid() != self._process:
            return
        with self._lock, forks.held_off():
            held, self._held = self._held, []
            if held and self._target:
                publish(*self._target, held)
                self._next = time.monotonic() + _INTERVAL

    def _flush_in(self, seconds: float) -> None:
        timer = threading.Timer(seconds, contextvars.copy_context().run, [self.flush])
        timer.name = "later-pacer"
        try:
            timer.start()
        except RuntimeError:  # the process is ending, or may have no more threads
            self.flush()
