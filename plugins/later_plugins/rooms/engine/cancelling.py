"""Cancels the jobs that the store cannot yet tell to be a key's. The twin is ``lua/cancel_sent.lua``."""

from __future__ import annotations

from ...jobs.constants import LONGEST_IN_BROKER
from ...jobs.engine.states import Jobs
from .gate import RoomGate


def cancel_sent(jobs: Jobs, room: str, limit: str | None, sent: str) -> None:
    records = jobs.part(RoomGate).records
    kept = records.limit(limit or f"{room}:")  # a room is kept for as long as any of its limits
    kept.keep = max(kept.keep, jobs.now + LONGEST_IN_BROKER)
    target = kept if limit else records.room(room)
    target.cancelled = {"sent": sent, "order": jobs.next_number()}
    records.save(kept)
    records.save(target)
