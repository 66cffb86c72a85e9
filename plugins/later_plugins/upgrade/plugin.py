"""Has each pump finish the parts of an upgrade that need a host, or that come after it."""

from __future__ import annotations

from ..core.hosts import Host
from ..jobs.plugins import Duty, Plugin
from ..storage.base import Store


class _IfUpgraded:
    def __init__(self, store: Store, host: Host) -> None:
        self._store, self._host = store, host
        self._duty: Duty | None = None

    def beat(self) -> None:
        if self._store.upgraded:
            from .duty import UpgradeDuty

            self._duty = self._duty or UpgradeDuty(self._store, self._host)
            self._duty.beat()

    def tick(self) -> int | None:
        return self._duty.tick() if self._duty else None


plugin = Plugin(duty=_IfUpgraded)
