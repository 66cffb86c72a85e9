"""``BatchStore`` on SQLite: each method runs a step of the engine."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ...core import resultjson
from ...jobs.replies import Stepped
from ...jobs.sql.steps import SqliteSteps
from ..engine import steps
from ..record import BatchRecord, Member


class SqliteBatches(SqliteSteps):
    def open(
        self, batch: Mapping[str, Any], options: Mapping[str, int], callbacks: Mapping[str, str], opener: str | None
    ) -> str | None:
        return self._run(steps.open_batch, batch, options, callbacks, opener)

    def add(
        self, batch_id: str, members: Sequence[Member], *, filling: bool, claim: str | None
    ) -> Stepped[dict[str, Any] | None]:
        return self._run_claiming(claim, steps.add, batch_id, members, filling)

    def change(
        self, batch_id: str, action: str | None, *, aborted: str | None = None, claim: str | None = None
    ) -> Stepped[dict[str, Any]]:
        return self._run_claiming(claim, steps.change, batch_id, action, aborted)

    def status(self, batch_id: str) -> BatchRecord | None:
        return self._run(steps.status, batch_id)

    def read(self, batch_id: str, part: str, start: int, *, peek: bool = False) -> dict[str, Any] | None:
        page = self._run(steps.read, batch_id, part, start, peek)
        return page and page | {"values": resultjson.decode(page["values"])}

    def scan(self) -> Iterator[BatchRecord]:
        after: str | None = ""
        while after is not None:
            found, after = self._run(steps.page, after)
            yield from found
