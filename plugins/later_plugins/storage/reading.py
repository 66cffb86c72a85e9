"""What every feature's read-only queries are built on."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from .scripts import Script

if TYPE_CHECKING:
    from .redis import RedisStore
    from .sql import Schema
    from .sqlite import Parameters, SqliteStore


class RedisQueries:
    def __init__(self, store: RedisStore) -> None:
        self._store = store

    def _scan(self, script: Script, request: Mapping[str, object]) -> Iterator[Any]:
        """The items of a script that takes a cursor, and gives the next with a page.

        Each page is asked for with what ``request`` holds by then.
        """
        cursor = None
        while cursor != "0":
            cursor, found = self._store.run(script, cursor=cursor or "0", **request)
            yield from found


class SqliteQueries:
    """Reads snapshots, so no worker waits for a query to end."""

    def __init__(self, store: SqliteStore, *schemas: Schema) -> None:
        self._store = store
        self._schemas = schemas

    def _rows(self, query: str, parameters: Parameters = ()) -> list[Any]:
        with self._store.step(*self._schemas, write=False) as step:
            return step.execute(query, parameters).fetchall()
