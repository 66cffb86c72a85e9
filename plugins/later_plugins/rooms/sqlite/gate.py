"""The gate through which every job's steps pass. ``jobs/sqlite/hooks.py`` says what each method does."""

from __future__ import annotations

from collections.abc import Sequence

from ...jobs.record import HERE, NEVER, Job
from ...jobs.sqlite.states import Jobs
from ...jobs.store import Rooms
from .limits import OpenLimit, judge
from .lines import Lines, Need, Place
from .records import SQL, Limit, Records

_RANK = 10**12
_FRONT = 256
_REFILL_EVERY = 8


def _ticket(job: Job) -> int:
    return (job.place or 0) - _RANK * job.front


def _rank(job: Job) -> int:
    return (job.place or 0) - _RANK * (_FRONT if job.front else job.priority)


class RoomGate:
    def __init__(self, jobs: Jobs) -> None:
        self._jobs, self._now = jobs, jobs.now
        self.records = Records(jobs)
        self._lines = Lines(self.records)
        jobs.gate = self
        jobs.tickers.append(self._tick)

    def limits(self, job: Job) -> list[tuple[Limit, Need]]:
        """The job's limits, to be changed."""
        found = self._lines.needs(job)
        for limit, _ in found:
            self.records.save(limit)
        return found

    def declare(self, rooms: Rooms | None, by_worker: bool, renew: bool = False) -> None:
        for name, rule in (rooms or {}).items():
            room = self.records.room(name)
            known = room.rules.get(rule["id"])
            stale = known and renew and known["expires"] < self._now + self._jobs.lease * 1.4
            if stale or (not known and (by_worker or not room.rules)):
                # It outlasts its worker's presence, so that no queue looks alive while its rooms look gone.
                expires = max(known["expires"] if known else 0, self._now + self._jobs.lease * 3 // 2)
                room.rules[rule["id"]] = {**rule, "expires": expires}
                self.records.save(room)

    def admit(self, job: Job, in_hand: bool) -> bool:
        if not job.needs:
            return True
        job.place = job.place or self._jobs.next_number()
        if in_hand and self._lines.oversize(job):
            return True
        if self._lines.lane_of(job).line or self._lines.blocker(job, _ticket(job), in_hand):
            self._park(job)
            return False
        self._grant(job, in_hand)
        return True

    def start(self, job: Job) -> tuple[bool, str | None]:
        if not job.needs:
            return True, None
        if oversize := self._lines.oversize(job):
            self.leave(job)
            limit, cost, capacity = oversize
            sizes = f"a cost of {cost / 1000:.14g} is more than the whole capacity, {capacity / 1000:.14g},"
            return True, f"{sizes} of the waiting room {limit.room}"
        opened = [(OpenLimit(self.records, limit), limit, need) for limit, need in self.limits(job)]
        for meter, limit, need in opened:
            # A permit's capacity is the job's own. Without one it needs what the permits of others leave.
            amount, slots = (0, 0) if job.permit else (limit.held, limit.permits)
            if meter.ready(job.id, amount + need["cost"], slots + 1) > self._now:
                self.leave(job)
                self._park(job)
                return False, None
        if job.permit:
            self._count_permit(job, -1)
        if job.released:
            self._count_released(job, -1)
        self._count_running(job, 1)
        job.started, job.front = self._now, False
        for meter, limit, need in opened:
            need.update(charge=meter.charge(need["cost"]), settled=False)
            if limit.open:
                limit.probe = job.id
            self._tell_line(limit)
        return True, None

    def undo(self, job: Job) -> None:
        if job.started:
            for limit, need in self.limits(job):
                OpenLimit(self.records, limit).refund(need["cost"], job.started, need["charge"])
            self.leave(job)

    def leave(self, job: Job, outcome: str | None = None) -> None:
        if job.lane:
            lane = self._lines.lane_of(job)
            was_first = self._lines.head(lane) is job
            self._unpark(job, lane)
            if was_first:
                self._lines.unclaim(lane, job)
                self._lines.arrange(lane)
        if job.released:
            self._count_released(job, -1)
        if job.permit:
            self._take_permit_back(job)
        if job.started:
            job.started = None
            self._count_running(job, -1)
            for limit, _ in self.limits(job):
                judge(self.records, limit, job, outcome)
                if limit.probe == job.id:
                    limit.probe = None
                self._tell_line(limit)

    def review(self, job: Job) -> None:
        wanted = any(self._lines.wanted_elsewhere(limit, job.route) for limit, _ in self._lines.needs(job))
        if wanted or not self._jobs.outbox.workers(job.route):
            job.expires = None
            self._take_permit_back(job)
        else:
            job.expires = self._now + self._jobs.lease
        self._jobs.save(job)

    def pause(self, job: Job, rooms: Sequence[str], until: int) -> bool:
        chosen = [limit for limit, _ in self.limits(job) if limit.room in rooms]
        for limit in chosen:
            limit.paused = max(limit.paused, until)
        return bool(chosen)

    def welcome(self, route: str) -> None:
        for limit_id in self.records.limits_under(f"|{route}") if route.endswith("|") else [f"|{route}"]:
            self.records.poke(self.records.limit(limit_id))

    def _tell_line(self, limit: Limit) -> None:
        """A line with no due time waits to hear of a start or of a free slot."""
        if not limit.due or limit.claim:
            self.records.poke(limit)

    def _count_parked(self, job: Job, change: int) -> None:
        job.lane = change > 0
        for limit, need in self.limits(job):
            limit.waiting += change
            limit.backlog += change * need["cost"]
            for scope in (limit.id, limit.room) if limit.keyed else (limit.id,):
                row = (scope, job.place, self._now) if job.lane else (scope, job.place)
                self._jobs.step.execute(SQL.park if job.lane else SQL.unpark, row)

    def _count_running(self, job: Job, change: int) -> None:
        for limit, _ in self.limits(job):
            room = self.records.room_of(limit)
            limit.running += change
            room.running += change
            self.records.save(room)

    def _count_permit(self, job: Job, change: int) -> None:
        job.permit = change > 0
        for limit, need in self.limits(job):
            limit.held += change * need["cost"]
            limit.permits += change
            if job.permit and limit.open:
                limit.probe = job.id

    def _count_released(self, job: Job, change: int) -> None:
        route = self._lines.route(job)
        job.released = change > 0
        route.running += change
        self.records.save(route)
        if change < 0 and route.running % _REFILL_EVERY == 0:
            self.records.poke(route)

    def _take_permit_back(self, job: Job) -> None:
        self._count_permit(job, -1)
        for limit, _ in self.limits(job):
            if limit.probe == job.id:
                limit.probe = None
            self.records.poke(limit)

    def _park(self, job: Job) -> None:
        lane = self._lines.lane_of(job)
        self._jobs.step.execute(SQL.join_lane, (lane.id, _rank(job), job.id))
        self._count_parked(job, 1)
        if self._lines.head(lane) is job:
            self._lines.unclaim(lane, job)
            lane.ticket = min(lane.ticket if lane.line else NEVER, _ticket(job))
            self._lines.arrange(lane)

    def _unpark(self, job: Job, lane: Place) -> None:
        self._jobs.step.execute(SQL.leave_lane, (lane.id, _rank(job)))
        self._count_parked(job, -1)

    def _grant(self, job: Job, in_hand: bool) -> None:
        """A job that can never fit gets no permit. It goes to a worker, to fail where its host can see it."""
        if not self._lines.oversize(job):
            self._count_permit(job, 1)
        if not in_hand and job.route != str(HERE):
            self._count_released(job, 1)

    def _release(self, job: Job, lane: Place) -> None:
        self._unpark(job, lane)
        self._grant(job, in_hand=False)
        self._jobs.enqueue(job)
        self._lines.unclaim(lane, job)
        lane.ticket = self._jobs.next_number()
        self._lines.arrange(lane)

    def _tick(self, budget: int) -> int:
        records, step = self.records, self._jobs.step
        records.flush()
        for room in map(records.room, step.column(SQL.lapsed_rooms, (self._now, budget))):
            room.rules = {name: rule for name, rule in room.rules.items() if rule["expires"] > self._now}
            records.rescan(room)
        records.flush()
        rescanning = step.value(SQL.rescanning_room)
        if rescanning:
            room = records.room(rescanning)
            ids = records.limits_under(f"{room.name}:", room.rescan or "", budget)
            for limit_id in ids:
                records.poke(records.limit(limit_id))
            room.rescan = ids[-1] if len(ids) == budget else None
            records.save(room)
        idle = step.column(SQL.idle_limits, (self._now, budget))
        for limit_id in idle:
            records.save(records.limit(limit_id))
        while True:
            records.flush()
            limit_id, due = next(iter(step.execute(SQL.first_due).fetchall()), ("", NEVER))
            if due > self._now or budget <= 0:
                return self._now if rescanning or idle else int(due)
            budget = self._lines.serve(records.limit(limit_id), budget, self._release)
