"""A step that meets damage sets the store's ``damaged`` to zero. One pump then goes through the whole store."""

from __future__ import annotations

import logging
from collections.abc import Iterator

from ..core.durations import MINUTE
from ..core.host_api import Host
from ..storage.base import Store
from .store import repair_store
from .walk import Damage, walk

log = logging.getLogger("later")

_TURN = 10 * MINUTE
"""After so long, another pump takes it that the one which began the repair is gone."""


class RepairWork:
    def __init__(self, store: Store, host: Host) -> None:
        self._store, self._host = store, host
        self._steps: Iterator[list[Damage]] | None = None

    def beat(self) -> None:
        if self._steps is None and repair_store(self._store).claim(_TURN):
            self._steps = walk(self._store, repair=True)

    def tick(self) -> int | None:
        steps, self._steps = self._steps, None  # after an error, the claim runs out and the walk begins again
        if steps is None:
            return None
        if (found := next(steps, None)) is None:
            repair_store(self._store).release()
            return None
        for damage in found:
            log.warning("repaired the store: %s", damage)
            damage.tell(self._store, self._host)
        self._steps = steps
        return 0
