"""The survey of a SQLite store. It reads snapshots, so no worker waits for it to scan."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ...batches.record import BatchRecord
from ...core.records import load
from ...jobs.plugins import plugins
from ...jobs.record import Job, Stored
from ...jobs.sql.tables import SCHEMA
from ...storage.sql import Queries
from ...storage.sqlite import Parameters, SqliteStore
from .base import Backlog, Filter, Order, Standing, Totals, lane_of

_SQL = Queries(Path(__file__).parent / "survey.sql")


class StoreSurvey:
    def __init__(self, store: SqliteStore) -> None:
        self._store = store
        self._schemas = [SCHEMA, *(plugin.schema for plugin in plugins() if plugin.schema)]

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
        [(kept, lapsed, ended, *overdue)] = self._rows(_SQL.totals, {"now": self._store.now(), "due_by": due_by})
        return Totals(kept - lapsed - ended, ended, *overdue)

    def upcoming(self, count: int) -> list[Job]:
        return [Job.load(job_id, json.loads(record)) for job_id, record in self._rows(_SQL.upcoming, (count,))]

    def batches(self, count: int) -> list[BatchRecord]:
        return [load(BatchRecord, json.loads(record)) for (record,) in self._rows(_SQL.batches, (count,))]

    def backlog(self) -> Backlog:
        parked: Counter[str] = Counter()
        for route, count in self._rows(_SQL.parked):
            parked[route.partition("\n")[0]] += count
        return Backlog(parked, *(Counter(dict(self._rows(query))) for query in (_SQL.unpublished, _SQL.unstarted)))

    def standing(self, job: Job) -> Standing | None:
        return next((Standing(*row) for row in self._rows(_SQL.standing, {"id": job.id, "lane": lane_of(job)})), None)

    def _rows(self, query: str, parameters: Parameters = ()) -> list[Any]:
        with self._store.step(*self._schemas, write=False) as step:
            return step.execute(query, parameters).fetchall()
