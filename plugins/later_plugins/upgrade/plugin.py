"""Has each pump finish the parts of an upgrade that need a host, or that come after it."""

from __future__ import annotations

from ..core.host_api import Host
from ..jobs.periodic import PeriodicWork
from ..jobs.plugins import Plugin
from ..storage.base import Store


class _IfUpgraded:
    def __init__(self, store: Store, host: Host) -> None:
        self._store, self._host = store, host
        self._work: PeriodicWork | None = None

    def beat(self) -> None:
        if self._store.upgraded:
            from .periodic import UpgradeWork

            self._work = self._work or UpgradeWork(self._store, self._host)
            self._work.beat()

    def tick(self) -> int | None:
        return self._work.tick() if self._work else None


plugin = Plugin(periodic=_IfUpgraded)
