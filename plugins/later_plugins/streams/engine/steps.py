"""The steps of ``LogStore``. Each may be run again from scratch, and has its twin, with its guarantee, in Lua.

Events are given as text, so that a store can decode them after its transaction.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from ...jobs.engine.states import Jobs
from ..listeners import Heard, Listeners
from ..record import DEFAULT_STREAM
from .groups import Group
from .log import Log
from .tables import Tables


def define(tables: Tables, stream: str, limits: Mapping[str, Any], schemas: Mapping[str, Any], version: str) -> Any:
    log = Log.open(tables, stream)
    before = log.schemas()
    for name, text in schemas.items():
        tables.set_schema(stream, name, text or None)
    vars(log.record).update({name: None if value is False else value for name, value in limits.items()})
    if not log.record.version or log.schemas() != before:
        log.record.version = version
    log.trim(log.page)
    return log.schemas()


def append(tables: Tables, stream: str, version: str, entries: Sequence[str], delay: int | None) -> Any:
    return Log.open(tables, stream).append(version, entries, delay)


def emit(
    jobs: Jobs, tables: Tables, version: str, entries: Sequence[str], delay: int | None, correlation_id: str | None
) -> Any:
    def hear(kind: str, offset: int, due: int, text: str) -> None:
        for listener in jobs.part(Listeners):
            listener(Heard(kind, correlation_id, offset, due, text))

    return Log.open(tables, DEFAULT_STREAM).append(version, entries, delay, hear)


def read(tables: Tables, stream: str, start: int, count: int) -> dict[str, Any]:
    log = Log.get(tables, stream)
    events = tables.events(stream, start, min(count, log.page)) if log else []
    return {"next": log.record.next if log else 0, "now": tables.now, "events": events}


def describe(tables: Tables, stream: str, group: str | None) -> dict[str, Any] | None:
    if not (log := Log.get(tables, stream)):
        return None
    names = [group] if group else [name for name, _, _ in tables.groups(stream)]
    groups = [
        {"record": vars(found.record), "dead": tables.count_dead(found.key)}
        for name in names
        if (found := Group.get(log, name))
    ]
    return {"stream": vars(log.record), "schemas": None if group else log.schemas(), "groups": groups}


def compact(tables: Tables, stream: str, before: int | None, force: bool) -> tuple[int, bool]:
    log = Log.get(tables, stream)
    return log.trim(log.page, compact=True, before=before, force=force) if log else (0, False)


def sweep(tables: Tables, stale: int) -> dict[str, Any]:
    for name in tables.streams_to_trim():
        log = Log.open(tables, name)
        log.trim(log.page)
    due = tables.next_trim_time()
    return {"wait": due and max(due - tables.now, 0), "stale": tables.stale_groups(tables.now - stale)}
