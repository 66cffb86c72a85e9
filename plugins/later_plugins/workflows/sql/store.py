"""``WorkflowStore`` on SQLite: each method runs a step of the engine."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ...jobs.replies import Stepped
from ...jobs.sql.steps import SqliteSteps
from ..engine import journals, steps
from ..record import RunRecord
from . import SCHEMA
from .tables import tables_of


class SqliteWorkflows(SqliteSteps):
    def start(self, run: RunRecord, parts: Mapping[str, str], *, claim: str | None) -> Stepped[dict[str, Any]]:
        return self._run_claiming(claim, steps.start, run, parts)

    def change(self, run_id: str, action: str | None, *, claim: str | None) -> Stepped[dict[str, Any] | None]:
        return self._run_claiming(claim, steps.change, run_id, action)

    def read(self, run_id: str, names: Sequence[str], *, most: int) -> tuple[RunRecord, list[str]] | None:
        return self._run(steps.read, run_id, names, most)

    def scan(self) -> Iterator[RunRecord]:
        after: int | None = 0
        while after is not None:
            found, after = self._run(steps.page, after)
            yield from found

    def journal(self, key: str, name: str, value: str | None, *, about: str, keep: int) -> str | None:
        # A look that is lost in a power cut only fails to keep the journal longer.
        return self._in_transaction(
            lambda step: journals.entry(tables_of(step), step.now, key, name, value, about, keep),
            SCHEMA,
            durable=value is not None,
        )
