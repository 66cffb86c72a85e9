"""``RepairStore`` on SQLite: the transactions in which the engine's steps run."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

from ...jobs.engine.states import Jobs
from ...jobs.sql.steps import SqliteSteps
from ..engine import steps
from ..engine.paging import PagedRepairs
from ..engine.tables import Tables
from .tables import tables_of

T = TypeVar("T")


class SqliteRepairs(SqliteSteps, PagedRepairs):
    def claim(self, turn: int) -> bool:
        return self._in_transaction(lambda step: steps.claim(step, turn), durable=False)

    def release(self) -> None:
        self._in_transaction(steps.release)

    def _write(self, step: Callable[[Jobs, Tables], T]) -> T:
        return self._transact(lambda jobs: step(jobs, tables_of(jobs.step)))

    def _read(self, query: Callable[[Tables], T]) -> T:
        return self._in_transaction(lambda step: query(tables_of(step)), *self._schemas, write=False)
