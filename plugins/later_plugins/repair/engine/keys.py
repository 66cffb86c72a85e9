"""Checks the index of each room's keys. The twin is ``lua/keys.lua``."""

from __future__ import annotations

from collections.abc import Sequence

from ...rooms.engine.gate import RoomGate
from .steps import Check, Found


def listed_keys(check: Check, ids: Sequence[str]) -> Found:
    """Check that some limits are in their rooms' index of keys if they should be, and not if they have no record."""
    records = check.jobs.part(RoomGate).records
    for one in ids:
        limit, listed = records.limit(one), check.tables.lines.is_listed(one)
        stopped = max(limit.paused, limit.refused) > check.jobs.now
        if not listed:
            wanted = limit.keyed and (limit.waiting or limit.running or limit.override or stopped)
            if wanted and check.finds("key", one):
                records.save(limit)
        elif not (records.tables.limits.load(one) or records.tables.keys.first_parked(one)) and check.finds("key", one):
            records.tables.keys.delete(one)
    return check.found
