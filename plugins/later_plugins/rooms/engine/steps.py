"""The steps of ``RoomStore``, which may be run again as those of jobs may. Their twins are in ``rooms/redis/lua``."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ...jobs.engine.states import Jobs
from ...jobs.record import NEVER
from ...jobs.replies import Rooms
from ..constants import CALLER_BUDGET, MOST_OBSERVED
from .gate import RoomGate
from .limits import OpenLimit
from .models import Room


def pass_through(jobs: Jobs, rooms: Rooms, limit: str, cost: int, holder: str | None) -> dict[str, int] | None:
    jobs.gate.declare(rooms, by_worker=True, renew=True)
    records = jobs.part(RoomGate).records
    records.forget_idle(CALLER_BUDGET)  # there may be no pump
    found = records.limit(limit)
    opened = OpenLimit(records, found)
    if holder is not None:
        if any(cost > rule.capacity for rule in opened.timed):
            return None
        if (ready := opened.ready(holder, cost, -found.running)) > jobs.now:
            return {"wait": min(ready - jobs.now, jobs.lease)}
    elif (
        found.waiting
        or any(rule.concurrency or rule.failures for rule in opened.rules)
        or opened.ready(None, cost, 0) > jobs.now
    ):
        return None
    return {"started": jobs.now, "charge": opened.charge(cost)}


def settle_pass(jobs: Jobs, need: Mapping[str, Any], amount: int) -> None:
    records = jobs.part(RoomGate).records
    OpenLimit(records, records.limit(need["limit"])).settle(need, need["started"], amount)


def settle(jobs: Jobs, job_id: str, token: str, room: str, amount: int) -> None:
    job, gate = jobs.get(job_id), jobs.part(RoomGate)
    if job is None or not job.charged or job.token != token:
        return
    for limit, need in gate.limits(job):
        if limit.room == room and not need.get("settled"):
            need["settled"] = True
            OpenLimit(gate.records, limit).settle(need, job.charged, amount)
    jobs.save(job)


def observe(jobs: Jobs, limit: str, remaining: int, reset: int) -> None:
    records = jobs.part(RoomGate).records
    found = records.limit(limit)
    counts = [*found.observed, {"remaining": remaining, "expires": jobs.now + reset, "charges": found.charges}]
    kept: list[dict[str, int]] = []
    for seen in sorted(counts, key=lambda seen: (-seen["expires"], seen["remaining"])):
        if seen["expires"] > jobs.now and (not kept or seen["remaining"] < kept[-1]["remaining"]):
            if len(kept) < MOST_OBSERVED:
                kept.append(seen)
            else:
                kept[-1].update(remaining=seen["remaining"], charges=found.charges)
    found.observed = kept
    records.save(found)


def control(
    jobs: Jobs,
    room: str,
    limit: str | None,
    pause: int | None,
    resume: bool,
    override: dict[str, int] | None,
    reset: bool,
    refuse: int | None,
) -> None:
    records = jobs.part(RoomGate).records
    target = records.limit(limit) if limit else records.room(room)
    if pause is not None:
        target.paused = max(target.paused, min(jobs.now + pause, NEVER))
    if refuse is not None:
        target.refused = max(target.refused, jobs.now + refuse)
    if resume:
        target.paused = target.refused = 0
    if reset:
        target.override = None
    if override:
        target.override = (target.override or {}) | override
    records.save(target)
    if isinstance(target, Room):
        target.resumes += resume
        target.resets += reset
        if pause is None and refuse is None:
            records.rescan(target)
    else:
        if resume:
            target.failures = target.open = 0
        records.wake_lines(target)


def status(jobs: Jobs, room: str, limit: str | None, rooms: Rooms | None) -> dict[str, Any]:
    records = jobs.part(RoomGate).records
    whole = records.room(room)
    waiting, since = records.tables.parked.summary(limit or room)
    found: dict[str, Any] = {"now": jobs.now, "waiting": waiting, "since": since}
    if limit is None:
        return found | {"running": whole.running, "paused": max(whole.paused, whole.refused)}

    one, declared = records.limit(limit), whole.rules
    whole.rules = declared or {rule["id"]: rule for rule in (rooms or {}).values()}
    opened = OpenLimit(records, one)
    whole.rules = declared  # the caller's definition is not kept
    slots = [rule.concurrency - one.running for rule in opened.rules if rule.concurrency]
    windows = []
    for rule in opened.timed:
        rest = (one.backlog - 1) % rule.capacity + 1
        sizes = {"times": rule.times, "period": rule.period, "capacity": rule.capacity, "rest": rest}
        windows.append(sizes | {"used": opened.window(rule).used(), "ready": opened.room_for(rule, rest)})
    return found | {
        "running": one.running,
        "paused": max([opened.paused_until, *(one.open for rule in opened.rules if rule.failures)]),
        "backlog": one.backlog,
        "slots": min(slots, default=None),
        "observed": min((s["remaining"] for s in one.observed if s["expires"] > jobs.now), default=None),
        "windows": windows,
    }


def rooms(jobs: Jobs) -> list[dict[str, Any]]:
    stored = jobs.part(RoomGate).records.tables.rooms.all()
    return [{"rules": {}} | room for text in stored if (room := jobs.readable(text, "name"))]
