"""``StreamStore`` on SQLite: each method runs a step of the engine.

Only appends and changes by hand wait for the disk. A lease or an acknowledgement that a power cut undoes costs one more
delivery, which consumers must allow for anyway.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

from ...jobs.replies import Stepped
from ...jobs.sql.steps import SqliteSteps
from ..engine import group_steps, steps
from . import SCHEMA
from .tables import SqlTables

T = TypeVar("T")


def _decoded(reply: dict[str, Any]) -> dict[str, Any]:
    """Called after the transaction, so that other writers do not wait for it."""
    return reply | {"events": json.loads(f"[{','.join(reply['events'])}]")} if "events" in reply else reply


class SqliteStreams(SqliteSteps):
    def define(self, stream: str, limits: Mapping[str, Any], schemas: Mapping[str, Any], version: str) -> Any:
        return self._on_tables(lambda tables: steps.define(tables, stream, limits, schemas, version))

    def append(self, stream: str, version: str, entries: Sequence[str], delay: int | None) -> Any:
        return self._on_tables(lambda tables: steps.append(tables, stream, version, entries, delay))

    def emit(
        self, version: str, entries: Sequence[str], delay: int | None, correlation_id: str | None, claim: str | None
    ) -> Stepped[Any]:
        return self._run_claiming(
            claim, lambda jobs: steps.emit(jobs, SqlTables(jobs.step), version, entries, delay, correlation_id)
        )

    def read(self, stream: str, start: int, count: int) -> Any:
        reply = self._on_tables(lambda tables: steps.read(tables, stream, start, count), write=False)
        return _decoded(reply)

    def describe(self, stream: str, group: str | None = None) -> Any:
        return self._on_tables(lambda tables: steps.describe(tables, stream, group), write=False)

    def compact(self, stream: str, before: int | None, force: bool) -> Any:
        return self._on_tables(lambda tables: steps.compact(tables, stream, before, force))

    def sweep(self, stale: int) -> Any:
        return self._on_tables(lambda tables: steps.sweep(tables, stale), durable=False)

    def names(self) -> Iterator[str]:
        page = [""]
        while page := self._names_after(page[-1]):
            yield from page

    def _names_after(self, name: str) -> list[str]:
        return self._on_tables(lambda tables: tables.stream_names(name), write=False)

    def take(
        self, stream: str, group: str, count: int, setup: Mapping[str, Any] | None, lease: int | None, quiet: bool
    ) -> Any:
        reply = self._on_tables(
            lambda tables: group_steps.take(tables, stream, group, count, setup, lease, quiet), durable=False
        )
        return _decoded(reply)

    def settle(
        self, stream: str, group: str, action: str, spans: list[list[int]], delay: int | None, reason: str | None
    ) -> int:
        return self._on_tables(
            lambda tables: group_steps.settle(tables, stream, group, action, spans, delay, reason), durable=False
        )

    def dispatch(self, stream: str, group: str, jobs: Sequence[Mapping[str, Any]], claim: str | None) -> Stepped[Any]:
        return self._run_claiming(
            claim, lambda records: group_steps.dispatch(records, SqlTables(records.step), stream, group, jobs)
        )

    def poll(self, subscriptions: Sequence[Mapping[str, Any]]) -> list[int]:
        sets_up = any("setup" in each for each in subscriptions)
        return self._on_tables(lambda tables: group_steps.poll(tables, subscriptions), write=sets_up, durable=False)

    def dead(self, stream: str, group: str, start: int) -> Any:
        rows = self._on_tables(lambda tables: group_steps.dead(tables, stream, group, start), write=False)
        return [(death, json.loads(text)) for *death, text in rows]

    def revive(self, stream: str, group: str, offsets: Sequence[int], discard: bool) -> int:
        return self._on_tables(lambda tables: group_steps.revive(tables, stream, group, offsets, discard))

    def rewind(self, stream: str, group: str, to: int) -> Any:
        return self._on_tables(lambda tables: group_steps.rewind(tables, stream, group, to))

    def delete_group(self, stream: str, group: str) -> bool:
        return self._on_tables(lambda tables: group_steps.delete_group(tables, stream, group))

    def _on_tables(self, step: Callable[[SqlTables], T], *, write: bool = True, durable: bool = True) -> T:
        """For a step that moves no job."""
        return self._in_transaction(lambda opened: step(SqlTables(opened)), SCHEMA, write=write, durable=durable)
