"""The steps of ``StreamStore`` on SQLite.

Only appends and changes by hand wait for the disk. A lease or an acknowledgement that a power cut undoes costs one more
delivery, which consumers must allow for anyway.
"""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ...jobs.sql.steps import SqliteSteps
from ...jobs.store import Reply
from ..engine.groups import Group, Run
from ..engine.log import SCHEMA, SQL, Log
from ..listeners import Heard, Listeners
from ..record import DEFAULT_STREAM, PAGE


def _parse(events: Sequence[str]) -> Any:
    return json.loads(f"[{','.join(events)}]")


class _SqliteLogs(SqliteSteps):
    def define(self, stream: str, limits: Mapping[str, Any], schemas: Mapping[str, Any], version: str) -> Any:
        with self._store.step(SCHEMA) as step:
            log = Log.open(step, stream)
            before = log.schemas()
            for name, text in schemas.items():
                step.execute(*((SQL.set_schema, (stream, name, text)) if text else (SQL.drop_schema, (stream, name))))
            vars(log.record).update({name: None if value is False else value for name, value in limits.items()})
            if not log.record.version or log.schemas() != before:
                log.record.version = version
            log.trim(log.page)
            return log.schemas()

    def append(self, stream: str, version: str, entries: Sequence[str], delay: int | None) -> Any:
        with self._store.step(SCHEMA) as step:
            return Log.open(step, stream).append(version, entries, delay)

    def emit(
        self, version: str, entries: Sequence[str], delay: int | None, correlation_id: str | None, claim: str | None
    ) -> Reply[Any]:
        with self._step(claim) as jobs:

            def hear(kind: str, offset: int, due: int, text: str) -> None:
                for listener in jobs.part(Listeners):
                    listener(Heard(kind, correlation_id, offset, due, text))

            return self._reply(jobs, Log.open(jobs.step, DEFAULT_STREAM).append(version, entries, delay, hear))

    def read(self, stream: str, start: int, count: int) -> Any:
        with self._store.step(SCHEMA, write=False) as step:
            log = Log.get(step, stream)
            events = step.column(SQL.events, (stream, start, min(count, log.page))) if log else []
        return {"next": log.record.next if log else 0, "now": step.now, "events": _parse(events)}

    def describe(self, stream: str, group: str | None = None) -> Any:
        with self._store.step(SCHEMA, write=False) as step:
            if not (log := Log.get(step, stream)):
                return None
            names = [group] if group else step.column(SQL.groups, (stream,))
            groups = [
                {"record": vars(found.record), "dead": step.value(SQL.count_dead, found.key)}
                for name in names
                if (found := Group.get(log, name))
            ]
            return {"stream": vars(log.record), "schemas": None if group else log.schemas(), "groups": groups}

    def compact(self, stream: str, before: int | None, force: bool) -> Any:
        with self._store.step(SCHEMA) as step:
            log = Log.get(step, stream)
            return log.trim(log.page, compact=True, before=before, force=force) if log else (0, False)

    def sweep(self, stale: int) -> Any:
        with self._store.step(SCHEMA, durable=False) as step:
            for name in step.column(SQL.to_trim, (step.now,)):
                log = Log.open(step, name)
                log.trim(log.page)
            due = step.value(SQL.next_trim)
            return {"wait": due and max(due - step.now, 0), "stale": step.column(SQL.stale, (step.now - stale,))}

    def names(self) -> Iterator[str]:
        page = [""]
        while page:
            with self._store.step(SCHEMA, write=False) as step:
                page = step.column(SQL.names, (page[-1],))
            yield from page


class SqliteStreams(_SqliteLogs):
    def take(
        self, stream: str, group: str, count: int, setup: Mapping[str, Any] | None, lease: int | None, quiet: bool
    ) -> Any:
        with self._store.step(SCHEMA, durable=False) as step:
            if setup is None:
                found, differs = Group.get(Log.get(step, stream), group), False
            else:
                found, differs = Group.join(Log.open(step, stream), group, setup)
            if found is None:
                return {"absent": True}
            record, first, before = found.record, found.log.record.first, vars(found.record).copy()
            if differs:
                return {"types": record.types or "*"}
            wanted, expires = min(count, found.log.page), step.now + (lease or found.lease)
            if record.position < first:
                record.missed, record.position = record.missed + first - record.position, first
            events, deliveries = found.take_again(wanted, expires) if record.pending and not record.missed else ([], [])
            if not record.missed:
                events += found.take_new(wanted - len(events), expires)
            missed = 0 if events or quiet else record.missed
            record.missed -= missed
            if vars(record) != before:
                found.commit()
            wait = None if record.missed else found.wait()
        return {"missed": missed} if missed else {"wait": wait, "deliveries": deliveries, "events": _parse(events)}

    def settle(
        self,
        stream: str,
        group: str,
        action: str,
        spans: list[list[int]],
        delay: int | None,
        reason: str | None,
    ) -> int:
        with self._store.step(SCHEMA, durable=False) as step:
            if not (found := Group.get(Log.get(step, stream), group)):
                return 0
            count, due = 0, step.now + (found.lease if delay is None else delay)
            for start, end, deliveries in spans:
                for run in found.overlapping(start, end):
                    if action != "ack" and deliveries not in (0, run.deliveries):
                        continue
                    first, last = max(start, run.first), min(end, run.last)
                    count += last - first + 1
                    if action == "ack":
                        found.finish(run, first, last)
                    elif action == "bury" or (action == "nack" and found.is_spent(run)):
                        found.bury(run, first, last, reason)
                    else:
                        found.cut(run, first, last)
                        found.hold(Run(first, last, run.deliveries, due, run.copied))
            found.commit()
            if action == "nack":
                found.log.notify()
            return count

    def dispatch(self, stream: str, group: str, jobs: Sequence[Mapping[str, Any]], claim: str | None) -> Reply[Any]:
        with self._step(claim) as records:
            if found := Group.get(Log.get(records.step, stream), group):
                for job in jobs:
                    for run in found.overlapping(offset := job["offset"], offset, 1):
                        found.finish(run, offset, offset)
                        if "draft" in job:
                            records.launch(job["draft"])
                found.commit()
            return self._reply(records, True)

    def poll(self, subscriptions: Sequence[Mapping[str, Any]]) -> list[int]:
        with self._store.step(SCHEMA, write=any("setup" in each for each in subscriptions), durable=False) as step:
            groups = [
                Group.join(Log.open(step, each["stream"]), each["group"], each["setup"])[0]
                if "setup" in each
                else Group.get(Log.get(step, each["stream"]), each["group"])
                for each in subscriptions
            ]
            return [-1 if (wait := group.wait() if group else 0) is None else wait for group in groups]

    def dead(self, stream: str, group: str, start: int) -> Any:
        with self._store.step(SCHEMA, write=False) as step:
            log = Log.get(step, stream)
            rows = step.execute(SQL.dead, (stream, group, start, log.page)).fetchall() if log else []
        return [(death, json.loads(text)) for *death, text in rows]

    def revive(self, stream: str, group: str, offsets: Sequence[int], discard: bool) -> int:
        with self._store.step(SCHEMA) as step:
            if not (found := Group.get(Log.get(step, stream), group)):
                return 0
            revived = [offset for offset in offsets if step.execute(SQL.revive, (*found.key, offset)).rowcount]
            for offset in revived:
                if discard:
                    step.execute(SQL.drop_copy, (*found.key, offset))
                else:
                    found.hold(Run(offset, offset, 0, step.now, copied=True))
            found.save()
            found.log.notify()
            return len(revived)

    def rewind(self, stream: str, group: str, to: int) -> Any:
        with self._store.step(SCHEMA) as step:
            log = Log.open(step, stream)
            found, _ = Group.join(log, group, {"only_if_new": True})
            reach = to = min(max(to, log.record.first), log.record.next)
            if found.overlapping(to, log.record.next, 1) or step.column(SQL.dead, (*found.key, to, 1)):
                reach = max(to, found.record.position - PAGE)
            for run in found.overlapping(reach, log.record.next):
                found.finish(run, max(run.first, reach), run.last)
            step.execute(SQL.drop_dead_from, (*found.key, reach))
            found.record.position, found.record.missed = reach, 0
            found.commit()
            log.notify()
            return reach, reach > to

    def delete_group(self, stream: str, group: str) -> bool:
        with self._store.step(SCHEMA) as step:
            if found := Group.get(Log.get(step, stream), group):
                for query in (SQL.drop_group, SQL.drop_runs, SQL.drop_copies):
                    step.execute(query, found.key)
                found.log.record.subscriptions -= bool(found.record.task)
                found.log.trim(found.log.page)
            return found is not None
