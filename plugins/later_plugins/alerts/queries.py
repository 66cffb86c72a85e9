"""Read-only views of alerts."""

from __future__ import annotations

from ..storage.base import Store
from .alert import KINDS
from .store import alert_store


def alert_counts(store: Store) -> dict[str, int]:
    """How many of each kind have been raised, including those that were delivered together as one."""
    fields = alert_store(store).read()[1]
    return {kind: int(fields.get(kind, 0)) for kind in KINDS}
