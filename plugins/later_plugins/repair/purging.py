"""Makes room in Redis, for a worker that is starting.

Celery and RQ cannot start on a broker that is full, and so would never run the pump that deletes expired records.
"""

from __future__ import annotations

import time
from contextlib import suppress
from typing import Any

from ..core.errors import LaterError
from ..core.host_api import Host
from ..storage.base import waiting_up_to
from ..storage.current import current_store
from .pages import PAGE

_LONGEST = 2.0
"""In seconds. The pump deletes the rest, or else the next start does."""


def purge_expired(host: Host) -> None:
    with suppress(LaterError), waiting_up_to(0):  # the pump reports what is wrong with the store
        store: Any = current_store(host)
        if store.kind != "redis" or not store.attempt(lambda: store.client.exists(store.prefix + "meta")):
            return
        from ..jobs.redis.store import RedisJobs

        jobs, end = RedisJobs(store), time.monotonic() + _LONGEST
        while jobs.purge(PAGE) and time.monotonic() < end:
            pass
