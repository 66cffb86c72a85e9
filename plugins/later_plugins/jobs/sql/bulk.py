"""Bulk changes on SQLite."""

from __future__ import annotations

from collections.abc import Sequence

from ..engine import bulk, steps
from ..replies import Stepped
from .steps import SqliteSteps


class SqliteBulk(SqliteSteps):
    def cancel(self, ids: Sequence[str], states: Sequence[str], claim: str | None) -> Stepped[list[int]]:
        return self._run_claiming(claim, bulk.change_each, bulk.cancel, ids, states)

    def retry(self, ids: Sequence[str], states: Sequence[str], claim: str | None) -> Stepped[list[int]]:
        return self._run_claiming(claim, bulk.change_each, steps.rerun, ids, states)
