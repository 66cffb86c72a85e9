"""The steps of ``GroupStore``, on the same terms as those in ``steps.py``."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from ...jobs.engine.states import Jobs
from ..constants import EVENTS_PER_STEP
from .groups import Group
from .log import Log
from .tables import Span, Tables


def take(
    tables: Tables, stream: str, name: str, count: int, setup: Mapping[str, Any] | None, lease: int | None, quiet: bool
) -> dict[str, Any]:
    if setup is None:
        group, differs = _find(tables, stream, name), False
    else:
        group, differs = Group.join(Log.open(tables, stream), name, setup)
    if group is None:
        return {"absent": True}
    record, first, before = group.record, group.log.record.first, vars(group.record).copy()
    if differs:
        return {"types": record.types or "*"}
    wanted, expires = min(count, group.log.page), tables.now + (lease or group.lease)
    if record.position < first:
        record.missed, record.position = record.missed + first - record.position, first
    events, deliveries = group.take_again(wanted, expires) if record.pending and not record.missed else ([], [])
    if not record.missed:
        events += group.take_new(wanted - len(events), expires)
    ready = count == 0 and not record.missed and group.pass_unwanted()
    missed = 0 if events or quiet else record.missed
    record.missed -= missed
    if vars(record) != before:
        group.commit()
    if missed:
        return {"missed": missed}
    if count == 0:
        return {"ready": ready, "done": record.position - record.pending}
    return {"wait": None if record.missed else group.wait(), "deliveries": deliveries, "events": events}


def settle(
    tables: Tables, stream: str, name: str, action: str, spans: list[list[int]], delay: int | None, reason: str | None
) -> int:
    if not (group := _find(tables, stream, name)):
        return 0
    count, due = 0, tables.now + (group.lease if delay is None else delay)
    for start, end, deliveries in spans:
        for span in group.overlapping(start, end):
            if action != "ack" and deliveries not in (0, span.deliveries):
                continue
            first, last = max(start, span.first), min(end, span.last)
            count += last - first + 1
            if action == "ack":
                group.finish(span, first, last)
            elif action == "mark_dead" or (action == "nack" and group.is_spent(span)):
                group.mark_dead(span, first, last, reason)
            else:
                group.cut(span, first, last)
                group.hold(Span(first, last, span.deliveries, due, span.copied))
    group.commit()
    if action == "nack":
        group.log.notify()
    return count


def dispatch(jobs: Jobs, tables: Tables, stream: str, name: str, events: Sequence[Mapping[str, Any]]) -> bool:
    """Finish with each event that is still held, and launch its job, if it has one."""
    if group := _find(tables, stream, name):
        for event in events:
            for span in group.overlapping(offset := event["offset"], offset, 1):
                group.finish(span, offset, offset)
                if "draft" in event:
                    jobs.launch(event["draft"])
        group.commit()
    return True


def poll(tables: Tables, subscriptions: Sequence[Mapping[str, Any]]) -> list[int]:
    groups = [
        Group.join(Log.open(tables, each["stream"]), each["group"], each["setup"])[0]
        if "setup" in each
        else _find(tables, each["stream"], each["group"])
        for each in subscriptions
    ]
    return [-1 if (wait := group.wait() if group else 0) is None else wait for group in groups]


def dead(tables: Tables, stream: str, name: str, start: int) -> list[tuple[int, int, str, str]]:
    log = Log.get(tables, stream)
    return tables.dead((stream, name), start, log.page) if log else []


def revive(tables: Tables, stream: str, name: str, offsets: Sequence[int], discard: bool) -> int:
    if not (group := _find(tables, stream, name)):
        return 0
    revived = [offset for offset in offsets if tables.revive(group.key, offset)]
    for offset in revived:
        if discard:
            tables.delete_copy(group.key, offset)
        else:
            group.hold(Span(offset, offset, 0, tables.now, copied=True))
    group.save()
    group.log.notify()
    return len(revived)


def rewind(tables: Tables, stream: str, name: str, to: int) -> tuple[int, bool]:
    log = Log.open(tables, stream)
    group, _ = Group.join(log, name, {"only_if_new": True})
    reach = to = min(max(to, log.record.first), log.record.next)
    if group.overlapping(to, log.record.next, 1) or tables.dead(group.key, to, 1):
        reach = max(to, group.record.position - EVENTS_PER_STEP)
    for span in group.overlapping(reach, log.record.next):
        group.finish(span, max(span.first, reach), span.last)
    tables.delete_dead(group.key, reach)
    group.record.position, group.record.missed = reach, 0
    group.commit()
    log.notify()
    return reach, reach > to


def delete_group(tables: Tables, stream: str, name: str) -> bool:
    if group := _find(tables, stream, name):
        tables.delete_group(group.key)
        group.log.record.subscriptions -= bool(group.record.task)
        group.log.trim(group.log.page)
    return group is not None


def _find(tables: Tables, stream: str, name: str) -> Group | None:
    return Group.get(Log.get(tables, stream), name)
