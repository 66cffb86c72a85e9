"""A pump's work for the plugins. One whose work keeps raising holds up no other."""

from __future__ import annotations

import logging
import time

from ..alerts.periodic import AlertWork
from ..core.errors import ConfigurationError, LaterError, StoreUnavailable
from ..core.host_api import Host
from ..jobs.periodic import PeriodicWork
from ..jobs.plugins import plugins
from ..storage.base import Store

log = logging.getLogger("later")

_PAUSE = 1_000


class PeriodicRunner:
    def __init__(self, store: Store, host: Host, pump_id: str) -> None:
        self._store = store
        self.alerts = AlertWork(store, host, pump_id)
        self._periodic = [plugin.periodic(store, host) for plugin in plugins() if plugin.periodic]
        self._paused: dict[PeriodicWork, int] = {}
        self._complaints: dict[tuple[PeriodicWork, str], str] = {}

    def beat(self) -> None:
        """Raises ``ConfigurationError``, which stops a worker that is starting, once all have had their turn."""
        mistakes = []
        for work in (*self._periodic, self.alerts):
            try:
                work.beat()
                self._complaints.pop((work, "beat"), None)
            except ConfigurationError as error:
                mistakes.append(error)
            except Exception as error:
                self._complain(work, "beat", error)
        if mistakes:
            raise mistakes[0]

    def tick(self) -> list[int]:
        """The milliseconds until each has more to do."""
        return [wait for work in self._periodic if (wait := self._tick(work)) is not None]

    def deliver_alerts(self) -> list[int]:
        """Like ``tick``, for after the steps that may have raised some."""
        return [] if (wait := self._tick(self.alerts)) is None else [wait]

    def _tick(self, work: PeriodicWork) -> int | None:
        if work in self._paused and (left := self._paused[work] - self._now()) > 0:
            return left
        try:
            wait = work.tick()
        except Exception as error:
            self._complain(work, "tick", error)
            self._paused[work] = self._now() + _PAUSE
            return _PAUSE
        self._paused.pop(work, None)
        self._complaints.pop((work, "tick"), None)
        return wait

    def _complain(self, work: PeriodicWork, call: str, error: Exception) -> None:
        if isinstance(error, StoreUnavailable):
            self._store.identify()  # raises if the whole store is down, which is the pump's to report
        if self._complaints.get((work, call)) != str(error):
            name = type(work).__name__.removesuffix("Work").lower()
            log.error("the pump's %s work is held up: %s", name, error, exc_info=not isinstance(error, LaterError))
        self._complaints[work, call] = str(error)

    def _now(self) -> int:
        return self._store.clock() if self._store.clock else time.monotonic_ns() // 1_000_000
