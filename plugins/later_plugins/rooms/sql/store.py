"""The steps of ``RoomStore`` on SQLite. Each has its twin, with its guarantee, in ``rooms/redis/lua``."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ...core.settings import settings
from ...jobs.attempts import Verdict
from ...jobs.record import HERE, NEVER, Draft
from ...jobs.sql.store import SqliteSteps
from ...jobs.store import Rooms
from ...jobs.takings import ready_topic
from ..engine.gate import RoomGate
from ..engine.limits import OpenLimit
from .records import SQL, Room

_MOST_OBSERVED = 8


class SqliteRooms(SqliteSteps):
    def pass_through(self, rooms: Rooms, limit: str, cost: int, holder: str | None = None) -> dict[str, int] | None:
        with self._step() as jobs:
            jobs.gate.declare(rooms, by_worker=True, renew=True)
            records = jobs.part(RoomGate).records
            records.forget_idle(50)  # there may be no pump
            found = records.limit(limit)
            opened = OpenLimit(records, found)
            if holder is not None:
                if any(cost > rule.capacity for rule in opened.timed):
                    return None
                if (ready := opened.ready(holder, cost, -found.running)) > jobs.now:
                    return {"wait": min(ready - jobs.now, settings().lease)}
            elif (
                found.waiting
                or any(rule.concurrency or rule.failures for rule in opened.rules)
                or opened.ready(None, cost, 0) > jobs.now
            ):
                return None
            return {"started": jobs.now, "charge": opened.charge(cost)}

    def settle_pass(self, need: Mapping[str, Any], amount: int) -> None:
        with self._step() as jobs:
            records = jobs.part(RoomGate).records
            OpenLimit(records, records.limit(need["limit"])).settle(need, need["started"], amount)

    def visit(self, draft: Draft, token: str) -> tuple[Verdict, int]:
        with self._step() as jobs:
            jobs.gate.declare(draft["rooms"], by_worker=True, renew=True)
            job, here = jobs.get(draft["id"]) or jobs.create(draft), str(HERE)
            if again := job.state == "running":
                jobs.unstart(job, quietly=True)
            job.deadline = jobs.now + jobs.lease
            jobs.save(job)
            if job.state != "waiting":
                if (jobs.gate.allows if again else jobs.gate.is_open)(job):
                    jobs.start(job, token)
                else:
                    jobs.line_up(job)
            if job.state == "waiting":
                next_time = jobs.tick(50)
            else:
                next_time = jobs.now
                jobs.part(RoomGate).records.forget_idle(50)
            for _ in range(20):
                if job.state != "waiting" or (first := jobs.gate.next(here, ())) is None:
                    break
                jobs.start(first[0], token)
                if first[0] is not job:
                    jobs.step.notify(ready_topic(here))
            return jobs.verdict(job), max(min(next_time, jobs.gate.due(here)) - jobs.now, 0)

    def settle(self, job_id: str, token: str, room: str, amount: int) -> None:
        with self._step() as jobs:
            job, gate = jobs.get(job_id), jobs.part(RoomGate)
            if job is None or not job.charged or job.token != token:
                return
            for limit, need in gate.limits(job):
                if limit.room == room and not need.get("settled"):
                    need["settled"] = True
                    OpenLimit(gate.records, limit).settle(need, job.charged, amount)
            jobs.save(job)

    def observe(self, limit: str, remaining: int, reset: int) -> None:
        with self._step() as jobs:
            records = jobs.part(RoomGate).records
            found = records.limit(limit)
            counts = [*found.observed, {"remaining": remaining, "expires": jobs.now + reset, "charges": found.charges}]
            kept: list[dict[str, int]] = []
            for seen in sorted(counts, key=lambda seen: (-seen["expires"], seen["remaining"])):
                if seen["expires"] > jobs.now and (not kept or seen["remaining"] < kept[-1]["remaining"]):
                    if len(kept) < _MOST_OBSERVED:
                        kept.append(seen)
                    else:
                        kept[-1].update(remaining=seen["remaining"], charges=found.charges)
            found.observed = kept
            records.save(found)

    def control(
        self,
        room: str,
        limit: str | None,
        *,
        pause: int | None = None,
        resume: bool = False,
        override: dict[str, int] | None = None,
        reset: bool = False,
    ) -> None:
        with self._step() as jobs:
            records = jobs.part(RoomGate).records
            target = records.limit(limit) if limit else records.room(room)
            if pause is not None:
                target.paused = max(target.paused, min(jobs.now + pause, NEVER))
            if resume:
                target.paused = 0
            if reset:
                target.override = None
            if override:
                target.override = (target.override or {}) | override
            records.save(target)
            if isinstance(target, Room):
                target.resumes += resume
                target.resets += reset
                if pause is None:
                    records.rescan(target)
            else:
                if resume:
                    target.failures = target.open = 0
                records.poke(target)

    def status(self, room: str, limit: str | None, rooms: Rooms | None) -> dict[str, Any]:
        with self._step() as jobs:
            records = jobs.part(RoomGate).records
            whole = records.room(room)
            waiting, since = jobs.step.execute(SQL.parked, (limit or room,)).fetchall()[0]
            found = {"now": jobs.now, "waiting": waiting, "since": since}
            if limit is None:
                return found | {"running": whole.running, "paused": whole.paused}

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

    def rooms(self) -> list[dict[str, Any]]:
        with self._step() as jobs:
            return [
                {"rules": {}} | room for text in jobs.step.column(SQL.rooms) if (room := jobs.readable(text, "name"))
            ]
