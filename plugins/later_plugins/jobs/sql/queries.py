"""Queries about jobs, on SQLite."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from ...storage.reading import SqliteQueries
from ...storage.sql import Queries
from ...storage.sqlite import SqliteStore
from ..constants import UPCOMING_SAMPLE
from ..record import Job, Stored
from ..views import Backlog, Filter, Order, Totals
from .tables import SCHEMA

_SQL = Queries(Path(__file__).parent / "queries.sql")


class SqliteJobQueries(SqliteQueries):
    def __init__(self, store: SqliteStore) -> None:
        super().__init__(store, SCHEMA)

    def find(self, where: Filter, order: Order, count: int | None) -> Iterator[Stored]:
        wanted = asdict(where) | {"states": json.dumps(where.states), "now": self._store.now(), "after": 0}
        query = _SQL.matching + (_SQL.after if count is None else getattr(_SQL, f"by_{order}"))
        while places := self._rows(query, wanted | {"count": count or 1_000}):
            for place in places:
                for job_id, record, history, failure in self._rows(_SQL.read, place):
                    yield Stored.load(
                        {"record": json.loads(record) | {"id": job_id}, "history": history, "failure": failure}
                    )
            if count is not None:
                return
            wanted["after"] = places[-1][0]

    def totals(self, due_by: int) -> Totals:
        [(kept, to_delete, ended, *overdue)] = self._rows(_SQL.totals, {"now": self._store.now(), "due_by": due_by})
        return Totals(kept - to_delete - ended, ended, *overdue)

    def upcoming(self, count: int) -> list[Job]:
        return [
            Job.load(job_id, json.loads(record))
            for job_id, record in self._rows(_SQL.upcoming, (UPCOMING_SAMPLE, count))
        ]

    def backlog(self) -> Backlog:
        return Backlog(*(Counter(dict(self._rows(query))) for query in (_SQL.unpublished, _SQL.unstarted)))
