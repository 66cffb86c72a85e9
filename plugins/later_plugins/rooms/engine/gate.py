"""The gate through which every job's steps pass. ``jobs/engine/hooks.py`` says what each method does."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from ...jobs.engine.states import Jobs
from ...jobs.index import keyed_limits
from ...jobs.record import NEVER, Job
from ...jobs.replies import Rooms
from ..constants import FRONT_PRIORITY, LANE_RANK, MOST_SET_ASIDE, RENEW_RULE_BELOW, RULE_LEASES, UNIT
from . import gathering
from .key_index import note_end
from .limits import OpenLimit, judge, refuse_calls
from .lines import Lines, Need
from .models import Limit
from .records import RoomRecords
from .tables import Tables


def _ticket(job: Job) -> int:
    return (job.place or 0) - LANE_RANK * job.front


def rank_of(job: Job) -> int:
    return (job.place or 0) - LANE_RANK * (FRONT_PRIORITY if job.front else job.priority)


class RoomGate:
    def __init__(self, jobs: Jobs, tables: Tables) -> None:
        self._jobs, self._tables, self._now = jobs, tables, jobs.now
        self.records = RoomRecords(jobs, tables)
        self.lines = Lines(self.records)
        jobs.gate = self
        jobs.tickers.append(self._tick)

    def limits(self, job: Job) -> list[tuple[Limit, Need]]:
        """The job's limits, to be changed."""
        found = self.lines.needs(job)
        for limit, _ in found:
            self.records.save(limit)
        return found

    def declare(self, rooms: Rooms | None, by_worker: bool, renew: bool = False) -> None:
        for name, rule in (rooms or {}).items():
            room = self.records.room(name)
            known = room.rules.get(rule["id"])
            stale = known and renew and known["expires"] < self._now + self._jobs.lease * RENEW_RULE_BELOW
            if known and "boundaries" in rule and rule["boundaries"][0] > known.get("boundaries", [0])[0]:
                stale = True
            if stale or (not known and (by_worker or not room.rules)):
                # It outlasts its worker's presence, so that no queue looks alive while its rooms look gone.
                expires = max(known["expires"] if known else 0, self._now + int(self._jobs.lease * RULE_LEASES))
                room.rules[rule["id"]] = {**rule, "expires": expires}
                self.records.save(room)

    def park(self, job: Job, since: int | None = None) -> None:
        lane = self.lines.lane_of(job)
        job.place = job.place or self._jobs.next_number()
        self._tables.lanes.join(lane.id, rank_of(job), job.id)
        if not since and job.took_place and job.first_change and not (job.attempt or job.postponed or job.turns):
            # It has waited since the first of the jobs that it replaces was due.
            since = min(job.first_change + max((job.due or 0) - job.created, 0), self._now)
        if gathers := (job.needs or [{}])[-1].get("gathers"):
            since = job.gathered = job.gathered or since or self._now
        self._count_parked(job, 1, since)
        if gathers:
            gathering.note_parked(self.records, self.lines.needs(job)[-1][0], since or 0, job)
        if self.lines.head(lane) is job:
            self.lines.unclaim(lane, job)
            lane.ticket = min(lane.ticket if lane.line else NEVER, _ticket(job))
            self.lines.arrange(lane)

    def next(self, route: str, unknown_tasks: Collection[str]) -> tuple[Job, int] | None:
        for _ in range(MOST_SET_ASIDE):
            if (found := self.lines.next(route)) is None or found[0].task not in unknown_tasks:
                return found
            self._unpark(job := found[0])
            job.set_aside = True
            self.park(job)
            self._jobs.save(job)
        return None

    def due(self, route: str) -> int:
        return self.records.first_due(route)[1]

    def routes(self, start: str) -> list[str]:
        return self._tables.due.routes(start)

    def allows(self, job: Job) -> bool:
        """A job that can never fit is let through, to fail where its host can see it."""
        needs = self.lines.binding_needs(job)
        return all(OpenLimit(self.records, limit).ready(job.id, need["cost"], 1) <= self._now for limit, need in needs)

    def is_open(self, job: Job) -> bool:
        return not any(limit.waiting for limit, _ in self.lines.binding_needs(job)) and self.allows(job)

    def has_cancelled(self, job: Job) -> bool:
        if job.attempt or job.postponed or job.turns:  # it has started before
            return False
        limits = map(self.records.limit, keyed_limits(job))
        marks = (each.cancelled for limit in limits for each in (limit, self.records.room_of(limit)))
        return any(job.order < mark["order"] or (job.sent or "~") < mark["sent"] for mark in marks if mark)

    def start(self, job: Job) -> None:
        job.place = job.place or self._jobs.next_number()
        if not self.lines.oversize(job):
            self._count_running(job, 1)
            job.charged = self._now
            for limit, need in self.limits(job):
                need["charge"] = OpenLimit(self.records, limit).charge(need["cost"])
                if limit.open or "gathers" in need:
                    limit.probe = job.id
        if job.parked:
            self._note_cause(job)
            self._unpark(job, had_turn=True)
        job.front = False

    def terms(self, job: Job) -> tuple[dict[str, bool], str | None]:
        limits = [limit for limit, _ in self.lines.needs(job)]
        rules = {f"{limit.room} {rule}": True for limit in limits for rule in self.records.room_of(limit).rules}
        if job.charged is not None or not (oversize := self.lines.oversize(job)):
            return rules, None
        limit, cost, capacity = oversize
        sizes = f"a cost of {cost / UNIT:.14g} is more than the whole capacity, {capacity / UNIT:.14g},"
        return rules, f"{sizes} of the waiting room {limit.room}"

    def undo(self, job: Job, quietly: bool) -> None:
        if job.followers:
            gathering.release_followers(self._jobs, job, unstarted=True)
        if job.charged is not None:
            for limit, need in self.limits(job):
                OpenLimit(self.records, limit).undo(need, job.charged)
                if not quietly:
                    self.records.wake_lines(limit)
            self._release(job, None)

    def leave(self, job: Job, outcome: str | None = None) -> None:
        if job.followers:
            gathering.release_followers(self._jobs, job, unstarted=False)
        if outcome:
            job.gathered = None
        for need in job.needs or ():
            need.pop("held", None)
        self._release(job, outcome)
        if job.served:
            job.served = False

    def _release(self, job: Job, outcome: str | None) -> None:
        if job.parked:
            self._unpark(job)
        if job.charged is None:
            return
        started, job.charged = job.charged, None
        self._count_running(job, -1)
        for limit, need in self.limits(job):
            need.pop("charge", None)
            need.pop("settled", None)
            limit.answered = max(limit.answered - need.pop("answered", 0), 0)
            note_end(limit, self.records.room_of(limit), started, outcome, self._now)
            judge(self.records, limit, job, "succeeded" if job.served else outcome)
            if limit.probe == job.id:
                limit.probe = None
                if "gathers" in need:
                    self.records.wake_lines(limit)
            if any(rule.concurrency or rule.failures for rule in self.records.rules(limit)):
                self.records.wake_lines(limit)

    def pause(self, job: Job, rooms: Sequence[str], until: int, guessed: bool) -> bool:
        chosen = [(need, job.charged) for limit, need in self.limits(job) if limit.room in rooms]
        refuse_calls(self.records, chosen, until, guessed)
        return bool(chosen)

    def _note_cause(self, job: Job) -> None:
        """Mark the need whose limit last held a job that starts from its lane."""
        last, since = None, max(job.created, job.due or 0)
        for limit, need in self.limits(job):
            need.pop("held", None)
            limit.held = min(limit.held, self._now)
            if limit.held > since:
                last, since = (limit, need), limit.held
        if last:
            last[1]["held"] = last[0].cause

    def _counted(self, count: int) -> int:
        """A count falls below zero only if its record was lost and made anew."""
        if count < 0:
            self._jobs.note_damage()
        return max(count, 0)

    def _count_parked(self, job: Job, change: int, since: int | None = None) -> None:
        job.parked = change > 0
        for limit, need in self.limits(job):
            limit.waiting = self._counted(limit.waiting + change)
            limit.backlog = max(limit.backlog + change * need["cost"], 0)
            if not limit.waiting:
                limit.held, limit.cause = 0, None
            for scope in (limit.id, limit.room) if limit.keyed else (limit.id,):
                if job.parked:
                    self._tables.parked.add(scope, job.place or 0, since or self._now, job.id)
                else:
                    self._tables.parked.remove(scope, job.place or 0)

    def _count_running(self, job: Job, change: int) -> None:
        for limit, _ in self.limits(job):
            room = self.records.room_of(limit)
            limit.running, room.running = self._counted(limit.running + change), self._counted(room.running + change)
            self.records.save(room)

    def _unpark(self, job: Job, had_turn: bool = False) -> None:
        lane = self.lines.lane_of(job)
        was_first = had_turn or self.lines.head(lane) is job
        self._tables.lanes.leave(lane.id, rank_of(job))
        self._count_parked(job, -1)
        if was_first:
            self.lines.unclaim(lane, job)
            if had_turn:
                lane.ticket = self._jobs.next_number()
            self.lines.arrange(lane, asked=had_turn)

    def _tick(self, budget: int) -> int:
        records, rooms = self.records, self._tables.rooms
        records.flush()
        for room in map(records.room, rooms.expired(self._now, budget)):
            live = {name: rule for name, rule in room.rules.items() if rule["expires"] > self._now}
            parked = (self._tables.parked.summary(scope)[0] for scope in (room.name, f"{room.name}:"))
            if not live and room.entered and any(parked):  # it lasts while they wait
                self.declare({room.name: max(room.rules.values(), key=lambda rule: rule["expires"])}, True, True)
                live = {name: rule for name, rule in room.rules.items() if rule["expires"] > self._now}
            room.rules = live
            records.rescan(room)
        records.flush()
        rescanning = rooms.rescanning()
        if rescanning:
            room = records.room(rescanning)
            ids = records.limits_of(room, budget, after=room.rescan or "")
            for limit_id in ids:
                records.wake_lines(records.limit(limit_id))
            room.rescan = ids[-1] if len(ids) == budget else None
            records.save(room)
        return self._now if records.forget_idle(budget) or rescanning else NEVER
