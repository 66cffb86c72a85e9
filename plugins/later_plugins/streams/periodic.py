"""A pump's share of streams: its broker's subscriptions, and retention for streams that nobody writes to."""

from __future__ import annotations

import logging
import time
from urllib.parse import unquote

from ..core.durations import DAY
from ..core.host_api import Host
from ..storage.base import Store
from . import subscriptions
from .filtering import FilterSender
from .store import stream_store
from .subscriptions import Subscription

log = logging.getLogger("later")

_TURN = 0.25


class StreamWork:
    def __init__(self, store: Store, host: Host) -> None:
        self._store, self._host = store, host
        self._sweep_at: int | None = None
        self._reported: set[str] = set()
        self._served: dict[tuple[str, str], float] = {}
        self._filters: dict[Subscription, FilterSender] = {}

    def beat(self) -> None:
        try:
            subscriptions.poll(self._store, self._own(), replace=True)
        finally:  # a full Redis refuses the declaring, and needs the sweep
            self._sweep()

    def tick(self) -> int | None:
        """Costs one store call if this worker has subscriptions, and none if not."""
        if self._sweep_at is not None and self._sweep_at <= self._now():
            self._sweep()
        own = self._own()
        waits = dict(zip(own, subscriptions.poll(self._store, own), strict=True))
        ready = [each for each, wait in waits.items() if wait == 0]
        stop = time.monotonic() + _TURN
        for each in sorted(ready, key=lambda each: self._served.get(each.key, 0)):
            self._served[each.key] = time.monotonic()  # first, so that one that raises goes to the back
            if not each.where:
                each.dispatch(self._store, self._host)
            elif (progress := each.progress_if_ready(self._store)) is not None:
                sender = self._filters.setdefault(each, FilterSender(self._store, self._host, each))
                waits[each] = sender.send(self._now(), progress)
            if time.monotonic() > stop:
                break
        sweeps = [] if self._sweep_at is None else [max(self._sweep_at - self._now(), 0)]
        return min((wait for wait in (*waits.values(), *sweeps) if wait >= 0), default=None)

    def _own(self) -> list[Subscription]:
        return subscriptions.served_by(self._store, self._host)

    def _now(self) -> int:
        return self._store.clock() if self._store.clock else time.monotonic_ns() // 1_000_000

    def _sweep(self) -> None:
        reply = stream_store(self._store).sweep(DAY)
        self._sweep_at = None if reply.get("wait") is None else self._now() + reply["wait"]
        for stale in set(reply["stale"]) - self._reported:
            self._reported.add(stale)
            stream, group = map(unquote, stale.split(" "))
            log.warning(
                "no worker has declared the subscription %r for over a day, and the stream %r keeps events for it. "
                "If its code is gone, remove it with `later stream delete-group`",
                group,
                stream,
            )
