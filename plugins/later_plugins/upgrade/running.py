"""Runs the upgrade. Every process that needs the store does a share of the work."""

from __future__ import annotations

import logging
import time

from ..core.errors import StoreUnavailable
from ..storage.base import Store, retry_timeout
from .store import upgrade_store

log = logging.getLogger("later")

_LEAST_WORK = 0.5
"""Seconds. Workers have a ``retry_timeout`` of zero, and without this would spend their time between tries."""
_LOOK_EVERY = 0.2


def upgrade(store: Store) -> None:
    """Work at it for as long as ``retry_timeout`` allows. Whoever comes next carries on."""
    steps, give_up = upgrade_store(store), time.monotonic() + retry_timeout.get()
    while alive := steps.begin():
        if time.monotonic() >= give_up:
            who = f"the worker {alive['worker']}" if "worker" in alive else f"the worker of job {alive['job']}"
            raise StoreUnavailable(
                f"the store {store.location} is waiting to be upgraded, because {who} still runs an older "
                "later-plugins: stop the old workers and pumps, and the upgrade follows by itself"
            )
        time.sleep(_LOOK_EVERY)
    give_up = max(give_up, time.monotonic() + _LEAST_WORK)
    while steps.move() is not None:
        if time.monotonic() >= give_up:
            raise StoreUnavailable(f"the store {store.location} is being upgraded, and will be back by itself")
    log.info("the store %s has been upgraded", store.location)
