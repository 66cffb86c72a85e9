"""SQL kept in files: named queries and numbered migrations."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from ..core.errors import ConfigurationError

if TYPE_CHECKING:
    import sqlite3


class Queries:
    """The statements of one file, each under a ``-- name: ...`` line, as attributes."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def __getattr__(self, name: str) -> str:
        pieces = re.split(r"^-- name: (\w+)\n", self._path.read_text("utf-8"), flags=re.MULTILINE)
        statements: dict[str, str] = dict(zip(pieces[1::2], pieces[2::2], strict=True))
        if name not in statements:
            raise AttributeError(f"{self._path.name} has no query {name!r}")
        self.__dict__.update(statements)
        return statements[name]


class Schema:
    """One component's tables, as ``001_name.sql``, ``002_name.sql`` and so on. A released file never changes."""

    def __init__(self, component: str, folder: Path) -> None:
        self.component = component
        self._folder = folder

    @cached_property
    def migrations(self) -> list[Path]:
        return sorted(self._folder.glob("[0-9][0-9][0-9]_*.sql"))

    def refuse_newer(self, version: int, location: str) -> None:
        if version > len(self.migrations):
            raise ConfigurationError(
                f"the store {location} has its {self.component} in format {version}, and this version of "
                f"later-plugins reads up to format {len(self.migrations)}: upgrade later-plugins"
            )

    def migrate(self, connection: sqlite3.Connection, location: str, up_to: int | None = None) -> None:
        """Bring the tables up to date. The caller holds the write lock, so processes may start at once."""
        connection.execute("CREATE TABLE IF NOT EXISTS later_formats (component TEXT PRIMARY KEY, version INTEGER)")
        row = connection.execute("SELECT version FROM later_formats WHERE component = ?", (self.component,)).fetchone()
        version = row[0] if row else 0
        self.refuse_newer(version, location)
        for number, path in enumerate(self.migrations[version:up_to], start=version + 1):
            for statement in _statements(path):
                connection.execute(statement)
            connection.execute("REPLACE INTO later_formats VALUES (?, ?)", (self.component, number))


def _statements(path: Path) -> Iterator[str]:
    import sqlite3

    # executescript() would commit the transaction that makes a migration atomic.
    statement = ""
    for line in path.read_text("utf-8").splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""
