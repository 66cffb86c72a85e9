"""Checks of a SQLite file. They apply no migration."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from ..jobs.plugins import plugins
from ..jobs.sql.tables import SCHEMA
from ..storage import sqlite
from ..storage.sql import Schema
from ..storage.sqlite import SqliteStore
from .finding import Finding

_RESTORE = "stop the workers and restore a backup, or copy what is left with the `.recover` of the sqlite3 shell"


def health(store: SqliteStore) -> Iterator[Finding]:
    if all(os.access(path, os.W_OK) for path in (store.path, store.path.parent)):
        yield Finding("store", "ok", store.location)
    else:
        fix = "let this user write to the file and to its folder"
        yield Finding("store", "fault", f"{store.location} cannot be written", fix)
    with _open(store) as connection:
        yield from _formats(connection, "format")
    yield _wake_ups(store)


def integrity(store: SqliteStore) -> Iterator[Finding]:
    with _open(store) as connection:
        try:
            verdict = connection.execute("PRAGMA integrity_check(1)").fetchone()[0]
        except sqlite3.DatabaseError as error:
            verdict = str(error)
        if verdict != "ok":
            yield Finding("integrity", "fault", " ".join(verdict.split()), _RESTORE)
            return
        yield Finding("integrity", "ok", f"{store.path} is sound")
        yield from _formats(connection, "migrations")


def _wake_ups(store: SqliteStore) -> Finding:
    with closing(store.listen("doctor")) as listener:
        if listener.refusal is None:
            return Finding("wake-ups", "ok", "by named pipes")
    message = (
        f"workers poll, so jobs and results may come a second late: no named pipe can be made ({listener.refusal})"
    )
    return Finding("wake-ups", "warning", message, "keep the file in a folder where `mkfifo` works for this user")


def _open(store: SqliteStore) -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(store.path))


def _formats(connection: sqlite3.Connection, check: str) -> Iterator[Finding]:
    """A part that has never been used has no tables yet, and is left out."""
    versions = dict(connection.execute("SELECT component, version FROM later_formats ORDER BY component"))
    schemas = [Schema("meta", Path(sqlite.__file__).parent / "migrations"), SCHEMA, *(p.schema for p in plugins())]
    if others := versions.keys() - {schema.component for schema in schemas if schema}:
        yield Finding(check, "skipped", f"left to the code that uses them: {', '.join(sorted(others))}")
    sound = []
    for schema in sorted((one for one in schemas if one and one.component in versions), key=lambda s: s.component):
        name, version, newest = schema.component, versions[schema.component], len(schema.migrations)
        if version > newest:
            message = f"{name} is in format {version}, and this version reads up to format {newest}"
            yield Finding(check, "fault", message, "upgrade later-plugins")
        elif missing := _expected(schema, version) - _names(connection):
            yield Finding(check, "fault", f"{name} lacks {', '.join(sorted(missing))}", _RESTORE)
        elif version < newest:
            fix = f"back the file up: the next worker or command migrates it to format {newest}"
            yield Finding(check, "warning", f"{name} is in the older format {version}", fix)
        else:
            sound.append(f"{name} {version}")
    if sound:
        yield Finding(check, "ok", f"up to date: {', '.join(sound)}")


def _expected(schema: Schema, version: int) -> set[str]:
    with closing(sqlite3.connect(":memory:")) as fresh:
        for migration in schema.migrations[:version]:
            fresh.executescript(migration.read_text("utf-8"))
        return _names(fresh)


def _names(connection: sqlite3.Connection) -> set[str]:
    return {name for (name,) in connection.execute("SELECT name FROM sqlite_master WHERE name NOT LIKE 'sqlite_%'")}
