"""``StatsStore`` on SQLite."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from ...jobs.engine.alerts import raise_alert
from ...jobs.engine.tally import PREFIX
from ...jobs.sql.steps import SqlJobs
from ...jobs.sql.tables import SCHEMA as JOBS
from ...rooms.plugin import plugin as rooms
from ...storage.reading import SqliteQueries
from ...storage.sql import Queries
from ...storage.sqlite import SqliteStore
from .tables import SCHEMA

_SQL = Queries(Path(__file__).parent / "stats.sql")


class SqliteStats(SqliteQueries):
    def __init__(self, store: SqliteStore) -> None:
        assert rooms.schema
        super().__init__(store, JOBS, rooms.schema, SCHEMA)

    def series(self) -> dict[str, tuple[int, int]]:
        rows = ((name, *value.split()) for name, value in self._rows(_SQL.series, {"start": PREFIX}))
        return {name.removeprefix(PREFIX): (int(count), int(total)) for name, count, total in rows}

    def read(self, names: Sequence[str]) -> list[str]:
        return [text for (text,) in self._rows(_SQL.read, (json.dumps(names),))]

    def swap(self, old: str, entries: Mapping[str, str], unserved: Mapping[str, str]) -> bool:
        with self._store.step(*self._schemas, durable=False) as step:
            if step.value(_SQL.read, ('["latest"]',)) != old:
                return False
            step.executemany(_SQL.write, entries.items())
            for queue, detail in unserved.items():
                raise_alert(SqlJobs(step), "no_worker", queue=queue, detail=detail)
            return True

    def due_lanes(self, route: str, count: int) -> tuple[list[tuple[str, int]], int]:
        rows = self._rows(_SQL.due_lanes, {"route": route, "now": self._store.now(), "count": count})
        return [(lane, jobs) for lane, jobs, _ in rows], rows[0][2] if rows else 0
