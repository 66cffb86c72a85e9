"""The store that this process uses."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from ..core.hosts import Host, Storage, default_host
from ..core.settings import Settings, settings
from .base import Store
from .opening import open_store

DEFAULT_FILE = Path("later.sqlite3")


@dataclass(frozen=True)
class _Choice:
    settings: Settings
    store: Store


_choice: _Choice | None = None


def current_store(host: Host | None = None) -> Store:
    """The configured store, else the host's own storage, else a file. Stands until ``configure`` is called."""
    global _choice
    now = settings()
    if _choice is None or _choice.settings is not now:
        if now.store is not None:
            storage = Storage(now.store)
        else:
            host = default_host(host)
            storage = host.storage() if host else Storage(DEFAULT_FILE)
        store = open_store(
            storage.target, now.namespace, key_prefix=storage.key_prefix, allow_eviction=now.allow_eviction
        )
        _choice = _Choice(now, store)
    return _choice.store
