"""Tells a sender that no worker is alive to move its jobs."""

from __future__ import annotations

import math
import time

from ..core.broker_words import broker_in_words
from ..storage.base import Store
from .store import job_store

_LOOK_EVERY = 10.0
_next_look: dict[tuple[str, str], float] = {}


def no_worker_warning(store: Store, broker: str) -> str | None:
    """A warning, once, if no worker or pump of the broker is alive. While one is, it looks only now and then."""
    seen, now = (store.id, broker), time.monotonic()
    if now < _next_look.get(seen, 0):
        return None
    _next_look[seen] = now + _LOOK_EVERY
    if any(route.startswith(f"{broker}|") for worker in job_store(store).workers() for route in worker.routes):
        return None
    _next_look[seen] = math.inf
    return (
        f"no worker or pump with later-plugins is alive for {broker_in_words(broker)}. Jobs are kept in "
        f"{store.location} until there is one. A Celery worker must import later_celery, an RQ worker needs "
        "`-w later_rq.Worker`, and a plain one is `later run`"
    )
