"""From a broker's or backend's URL to its file."""

from __future__ import annotations

from pathlib import Path
from weakref import WeakValueDictionary

from later_plugins.core.errors import ConfigurationError
from later_plugins.core.text import redact
from later_plugins.storage.opening import sqlite_path
from later_plugins.storage.sqlite import SqliteStore

_open: WeakValueDictionary[Path, SqliteStore] = WeakValueDictionary()


def open_file(url: str | None) -> SqliteStore:
    """The file at ``url``. Celery makes a backend for each thread or greenlet, and all share one connection."""
    url = (url or "").strip()
    if not url.lower().removeprefix("later+").startswith("sqlite://"):
        raise ConfigurationError(f"{redact(url)!r} is not a SQLite URL: write later+sqlite:///jobs.sqlite3")
    store = SqliteStore(sqlite_path(url))
    return _open.setdefault(store.path, store)
