"""One renewal of a process's leases."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from ..storage.base import Store, waiting_up_to
from ..storage.forks import forks
from .store import job_store

Lease = tuple[Store, str, str]
"""The store, the job's id and the holder's token."""

_CHUNK = 500


def renew(leases: Iterable[Lease]) -> None:
    by_store: dict[Store, list[tuple[str, str]]] = defaultdict(list)
    for store, job_id, token in leases:
        by_store[store].append((job_id, token))
    for store, held in by_store.items():
        for start in range(0, len(held), _CHUNK):
            with forks.held_off(), waiting_up_to(0):
                job_store(store).renew(held[start : start + _CHUNK])
