"""A pump's work for the plugins. A duty that keeps raising holds up nothing but itself."""

from __future__ import annotations

import logging
import time

from ..core.errors import ConfigurationError, LaterError, StoreUnavailable
from ..core.host_api import Host
from ..jobs.periodic import PeriodicWork
from ..jobs.plugins import plugins
from ..storage.base import Store

log = logging.getLogger("later")

_PAUSE = 1_000


class PeriodicRunner:
    def __init__(self, store: Store, host: Host) -> None:
        self._store = store
        self._periodic = [plugin.periodic(store, host) for plugin in plugins() if plugin.periodic]
        self._paused: dict[PeriodicWork, int] = {}
        self._complaints: dict[tuple[PeriodicWork, str], str] = {}

    def beat(self) -> None:
        """Raises ``ConfigurationError``, which stops a worker that is starting, once all have had their turn."""
        mistakes = []
        for duty in self._periodic:
            try:
                duty.beat()
                self._complaints.pop((duty, "beat"), None)
            except ConfigurationError as error:
                mistakes.append(error)
            except Exception as error:
                self._complain(duty, "beat", error)
        if mistakes:
            raise mistakes[0]

    def tick(self) -> list[int]:
        """The milliseconds until each has more to do."""
        return [wait for duty in self._periodic if (wait := self._tick(duty)) is not None]

    def _tick(self, duty: PeriodicWork) -> int | None:
        if duty in self._paused and (left := self._paused[duty] - self._now()) > 0:
            return left
        try:
            wait = duty.tick()
        except Exception as error:
            self._complain(duty, "tick", error)
            self._paused[duty] = self._now() + _PAUSE
            return _PAUSE
        self._paused.pop(duty, None)
        self._complaints.pop((duty, "tick"), None)
        return wait

    def _complain(self, duty: PeriodicWork, call: str, error: Exception) -> None:
        if isinstance(error, StoreUnavailable):
            self._store.identify()  # raises if the whole store is away, which is the pump's to report
        if self._complaints.get((duty, call)) != str(error):
            name = type(duty).__name__.removesuffix("Work").lower()
            log.error("the pump's %s work is held up: %s", name, error, exc_info=not isinstance(error, LaterError))
        self._complaints[duty, call] = str(error)

    def _now(self) -> int:
        return self._store.clock() if self._store.clock else time.monotonic_ns() // 1_000_000
