"""Reading a run's parts, a page at a time."""

from __future__ import annotations

from collections.abc import Sequence

from ..core.errors import LaterError
from ..storage.base import Store
from .record import RunRecord
from .store import workflow_store

_PAGE = 600
_PAGE_BYTES = 4 * 1024 * 1024


class RunNotFound(LaterError, LookupError):
    """The workflow run is unknown or has expired."""


def not_found(store: Store, run_id: str) -> RunNotFound:
    return RunNotFound(f"there is no workflow run {run_id!r} in the store {store.location}; it may have expired")


def read(store: Store, run_id: str, names: Sequence[str] = ()) -> tuple[RunRecord, list[str]]:
    """The record as it was at the first page, and the named parts."""
    first, parts = None, list[str]()
    while first is None or len(parts) < len(names):
        found = workflow_store(store).read(run_id, names[len(parts) : len(parts) + _PAGE], most=_PAGE_BYTES)
        if found is None:
            raise not_found(store, run_id)
        first = first or found[0]
        parts += found[1]
    return first, parts
