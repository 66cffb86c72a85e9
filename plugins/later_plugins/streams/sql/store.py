"""``StreamStore`` on SQLite: each method opens a transaction for a step of the engine.

Only appends and changes by hand wait for the disk. A lease or an acknowledgement that a power cut undoes costs one more
delivery, which consumers must allow for anyway.
"""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ...jobs.replies import Reply
from ...jobs.sql.steps import SqliteSteps
from ..engine import group_steps, steps
from .tables import SCHEMA, SqlTables


def _decoded(reply: dict[str, Any]) -> dict[str, Any]:
    """Called after the transaction, so that other writers do not wait for it."""
    return reply | {"events": json.loads(f"[{','.join(reply['events'])}]")} if "events" in reply else reply


class SqliteStreams(SqliteSteps):
    def define(self, stream: str, limits: Mapping[str, Any], schemas: Mapping[str, Any], version: str) -> Any:
        with self._store.step(SCHEMA) as step:
            return steps.define(SqlTables(step), stream, limits, schemas, version)

    def append(self, stream: str, version: str, entries: Sequence[str], delay: int | None) -> Any:
        with self._store.step(SCHEMA) as step:
            return steps.append(SqlTables(step), stream, version, entries, delay)

    def emit(
        self, version: str, entries: Sequence[str], delay: int | None, correlation_id: str | None, claim: str | None
    ) -> Reply[Any]:
        return self._run_claiming(
            claim, lambda jobs: steps.emit(jobs, SqlTables(jobs.step), version, entries, delay, correlation_id)
        )

    def read(self, stream: str, start: int, count: int) -> Any:
        with self._store.step(SCHEMA, write=False) as step:
            reply = steps.read(SqlTables(step), stream, start, count)
        return _decoded(reply)

    def describe(self, stream: str, group: str | None = None) -> Any:
        with self._store.step(SCHEMA, write=False) as step:
            return steps.describe(SqlTables(step), stream, group)

    def compact(self, stream: str, before: int | None, force: bool) -> Any:
        with self._store.step(SCHEMA) as step:
            return steps.compact(SqlTables(step), stream, before, force)

    def sweep(self, stale: int) -> Any:
        with self._store.step(SCHEMA, durable=False) as step:
            return steps.sweep(SqlTables(step), stale)

    def names(self) -> Iterator[str]:
        page = [""]
        while page:
            with self._store.step(SCHEMA, write=False) as step:
                page = SqlTables(step).stream_names(page[-1])
            yield from page

    def take(
        self, stream: str, group: str, count: int, setup: Mapping[str, Any] | None, lease: int | None, quiet: bool
    ) -> Any:
        with self._store.step(SCHEMA, durable=False) as step:
            reply = group_steps.take(SqlTables(step), stream, group, count, setup, lease, quiet)
        return _decoded(reply)

    def settle(
        self, stream: str, group: str, action: str, spans: list[list[int]], delay: int | None, reason: str | None
    ) -> int:
        with self._store.step(SCHEMA, durable=False) as step:
            return group_steps.settle(SqlTables(step), stream, group, action, spans, delay, reason)

    def dispatch(self, stream: str, group: str, jobs: Sequence[Mapping[str, Any]], claim: str | None) -> Reply[Any]:
        return self._run_claiming(
            claim, lambda records: group_steps.dispatch(records, SqlTables(records.step), stream, group, jobs)
        )

    def poll(self, subscriptions: Sequence[Mapping[str, Any]]) -> list[int]:
        with self._store.step(SCHEMA, write=any("setup" in each for each in subscriptions), durable=False) as step:
            return group_steps.poll(SqlTables(step), subscriptions)

    def dead(self, stream: str, group: str, start: int) -> Any:
        with self._store.step(SCHEMA, write=False) as step:
            rows = group_steps.dead(SqlTables(step), stream, group, start)
        return [(death, json.loads(text)) for *death, text in rows]

    def revive(self, stream: str, group: str, offsets: Sequence[int], discard: bool) -> int:
        with self._store.step(SCHEMA) as step:
            return group_steps.revive(SqlTables(step), stream, group, offsets, discard)

    def rewind(self, stream: str, group: str, to: int) -> Any:
        with self._store.step(SCHEMA) as step:
            return group_steps.rewind(SqlTables(step), stream, group, to)

    def delete_group(self, stream: str, group: str) -> bool:
        with self._store.step(SCHEMA) as step:
            return group_steps.delete_group(SqlTables(step), stream, group)
