"""Cancels the jobs of a room or of one of its keys, also those that are still in the broker."""

from __future__ import annotations

from ..core.ids import send_time
from ..core.text import escape
from ..jobs.filters import Filter
from ..jobs.finding import FoundJobs
from ..storage.base import Store
from ..storage.current import Runtime
from .definition import limit_id
from .store import room_store


def cancel_sent(store: Store, room: str, key: object) -> None:
    """The jobs that have been sent, and are not in the room yet, are cancelled when they come. ``None`` is all keys."""
    room_store(store).cancel_sent(escape(room), None if key is None else limit_id(room, key, True), send_time())


def cancel(runtime: Runtime, room: str, key: object) -> int:
    """Returns how many the store held."""
    cancel_sent(runtime.store, room, key)
    return FoundJobs(Filter(room=room, key=key), runtime).cancel()
