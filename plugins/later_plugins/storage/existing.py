"""Refuses a path that cannot be, or is not yet, a SQLite store. A Redis store needs no such check."""

from __future__ import annotations

import sqlite3
from contextlib import closing
from pathlib import Path

from ..core.errors import ConfigurationError
from .base import Store
from .sqlite import SqliteStore


def refuse_folder(store: Store) -> None:
    if isinstance(store, SqliteStore) and store.path.is_dir():
        raise ConfigurationError(f"{store.path} is a folder: name a file, such as {store.path / 'later.sqlite3'}")


def missing_file(store: Store) -> Path | None:
    return store.path if isinstance(store, SqliteStore) and not store.path.exists() else None


def require_existing(store: Store, fix: str) -> None:
    """Refuse a path that holds no store, since the first step would make one there."""
    if not isinstance(store, SqliteStore):
        return
    if not store.path.is_file():
        raise ConfigurationError(f"there is no store at {store.path}: {fix}")
    try:
        with closing(sqlite3.connect(f"{store.path.as_uri()}?mode=rw", uri=True)) as connection:
            ours = connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'later_formats'").fetchall()
    except sqlite3.DatabaseError as error:
        raise ConfigurationError(f"cannot read {store.path}: {error}") from error
    if not ours:
        raise ConfigurationError(f"{store.path} is not a later-plugins store: {fix}")
