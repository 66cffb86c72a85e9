"""The steps of ``RoomStore``, which may be run again as those of jobs may. Their twins are in ``rooms/redis/lua``."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from ...jobs.constants import NO_WAIT
from ...jobs.engine.alerts import alert_of_pause
from ...jobs.engine.states import Jobs
from ...jobs.engine.tally import count_in_rooms
from ...jobs.record import NEVER, Job
from ...jobs.replies import Rooms
from ..constants import CALLER_BUDGET
from .gate import RoomGate
from .limits import OpenLimit, refuse_calls
from .models import Room
from .replies import QuotaUpdate


def pass_through(jobs: Jobs, rooms: Rooms, limit: str, cost: int, holder: str | None) -> dict[str, int] | None:
    jobs.gate.declare(rooms, by_worker=True, renew=True)
    records = jobs.part(RoomGate).records
    records.forget_idle(CALLER_BUDGET)  # there may be no pump
    found = records.limit(limit)
    opened = OpenLimit(records, found)
    if holder is not None:
        if any(cost > rule.capacity and not rule.reported for rule in opened.timed):
            return None
        if (ready := opened.ready(holder, cost, -found.running)) > jobs.now:
            return {"wait": min(ready - jobs.now, jobs.lease)}
    elif (
        found.waiting
        or any(rule.concurrency or rule.failures for rule in opened.rules)
        or opened.ready(None, cost, 0) > jobs.now
    ):
        return None
    count_in_rooms(jobs, "passed", [found.room])
    return {"started": jobs.now, "charge": opened.charge(cost)}


def _as_charged(job: Job | None, given: Mapping[str, Any]) -> tuple[dict[str, Any], int | None]:
    """A need with the number of its charge, and when that was made. It is on a receipt, or in the running job."""
    if "started" in given:
        return dict(given), given["started"]
    for need in (job.needs if job else None) or ():
        if job and need["limit"] == given["limit"]:
            return need, job.charged
    return {"limit": given["limit"], "cost": given["cost"]}, None


def _charged_job(jobs: Jobs, job_id: str, token: str) -> Job | None:
    job = jobs.get(job_id) if job_id else None
    return job if job and job.charged is not None and job.token == token else None


def report(jobs: Jobs, job_id: str, token: str, reports: Sequence[Mapping[str, Any]]) -> None:
    records, job = jobs.part(RoomGate).records, _charged_job(jobs, job_id, token)
    for said in reports:
        need, started = _as_charged(job, said["need"])
        limit, more = records.limit(need["limit"]), said.get("more")
        if more and "cost" in said:
            OpenLimit(records, limit).charge(said["cost"])
        if "remaining" in said or "size" in said:
            is_new = more or said.get("fresh") or need.get("answered")
            if started and not (need.get("answered") or "started" in need):
                need["answered"], limit.answered = 1, limit.answered + 1
            QuotaUpdate(records, limit, need, None if is_new else started).apply(said)
        if started and "cost" in said and not (more or need.get("settled")):
            need["settled"] = True
            OpenLimit(records, limit).settle(need, started, said["cost"])
    if job:
        jobs.save(job)


def refuse(jobs: Jobs, job_id: str, needs: Sequence[Mapping[str, Any]], wait: int, guessed: bool, token: str) -> None:
    records, job = jobs.part(RoomGate).records, _charged_job(jobs, job_id, token)
    count_in_rooms(jobs, "refused", [given["limit"].partition(":")[0] for given in needs])
    refuse_calls(records, [_as_charged(job, given) for given in needs], jobs.now + wait, guessed or wait < NO_WAIT)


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
        alert_of_pause(jobs, limit or f"{room}:", target.refused, jobs.now + refuse)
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
        if reset:
            target.adapted = None
        if resume:
            target.failures = target.open = 0
        records.wake_lines(target)


def rooms(jobs: Jobs) -> list[dict[str, Any]]:
    stored = jobs.part(RoomGate).records.tables.rooms.all()
    return [{"rules": {}} | room for text in stored if (room := jobs.readable(text, "name"))]
