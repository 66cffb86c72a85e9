"""Who waits for what: jobs in lanes, lanes in groups or lines, groups in lines. See ``lua/lib/lines.lua``."""

from __future__ import annotations

from typing import Any

from ...jobs.constants import MOST_DAMAGED, MOST_DOUBLINGS
from ...jobs.record import NEVER, Job
from ..constants import CLAIM_PER_MOVE, FIRST_GRACE, FREE, MOST_MOVES, MOVES_BEFORE_CLAIM
from .limits import OpenLimit
from .models import Limit, Place, lane_id, route_of
from .records import RoomRecords

Need = dict[str, Any]


def _is_group(party: str) -> bool:
    return party.startswith("+")


class Lines:
    def __init__(self, records: RoomRecords) -> None:
        self._records, self._tables, self._now = records, records.tables, records.now
        self._places: dict[str, Place] = {}
        self._moves_left = MOST_MOVES

    def needs(self, job: Job) -> list[tuple[Limit, Need]]:
        return [(self._records.limit(need["limit"]), need) for need in job.needs or ()]

    def binding_needs(self, job: Job) -> list[tuple[Limit, Need]]:
        return [] if self.oversize(job) else self.needs(job)

    def lane_of(self, job: Job) -> Place:
        return self._place(lane_id(job))

    def head(self, lane: Place) -> Job | None:
        """The first job of a lane. Entries that have lost their jobs are dropped on the way."""
        for _ in range(MOST_DAMAGED):
            if not (first := self._tables.lanes.head(lane.id)):
                break
            job = self._records.jobs.get(first[0])
            if job and job.parked and lane_id(job) == lane.id:
                return job
            self._tables.lanes.leave(lane.id, first[1])
            self._records.jobs.note_damage()
        return None

    def is_reached(self, lane: Place) -> bool:
        """Whether workers will come to the lane: no link from its route to it is lost."""
        line = self._place(lane.line).line if lane.line and _is_group(lane.line) else lane.line
        limit_id, _, route = (line or "").partition("\n")
        if self._tables.due.get(route, limit_id) is None:
            return False
        return limit_id == FREE or route in self._records.limit(limit_id).routes

    def rejoin(self, lane: Place, job: Job) -> None:
        """Put a lane that is not reached where the next worker will look at it."""
        lane.ticket = lane.ticket or job.place or 0
        self._stand(lane, job, None, self._now)
        group = self._place(lane.line or "")
        self._move_to(group, None)
        group.ticket = self._first(group.id)[1]
        self._move_to(group, f"{FREE}\n{route_of(job)}", self._now)

    def oversize(self, job: Job) -> tuple[Limit, int, int] | None:
        """A limit whose whole capacity is less than the job's cost, with both."""
        for limit, need in self.needs(job):
            for rule in self._records.rules(limit):
                if rule.times and need["cost"] > rule.capacity and not rule.reported:
                    return limit, need["cost"], rule.capacity
        return None

    def unclaim(self, lane: Place, job: Job) -> None:
        lane.moves = lane.misses = 0
        for limit, _ in self.needs(job):
            if limit.claim and limit.claim["lane"] == lane.id:
                limit.claim = None
                self._records.wake_lines(limit)

    def arrange(self, lane: Place, asked: bool = False) -> None:
        """Put a lane where its first job has to wait, or drop it if it has none. ``asked``: its worker is there."""
        job = self.head(lane)
        self._withdraw(lane)
        if job:
            lane.ticket = lane.ticket or job.place or 0
            limit, ready = self._blocker(job, lane.ticket)
            if limit and asked:
                self._claim_turn(limit, lane, job, ready)
            self._stand(lane, job, limit, ready)

    def next(self, route: str) -> tuple[Job, int] | None:
        """The next job of a route that its limits allow, and its ticket. A step makes only so many moves."""
        while True:
            limit_id, due = self._records.first_due(route)
            if due > self._now:
                return None
            if found := self._first_lane(f"{limit_id}\n{route}"):
                lane, job = found
                other, ready = self._blocker(job, lane.ticket)
                if other is None:
                    return job, lane.ticket
                if limit_id not in (other.id, FREE):
                    self._claim_share(self._records.limit(limit_id), lane, job, ready)
                self._claim_turn(other, lane, job, ready)
                if other.id == limit_id:
                    self._records.set_due(route, limit_id, ready)
                else:
                    self._stand(lane, job, other, ready)
            self._moves_left -= 1
            if self._moves_left <= 0:
                return None

    def _first_lane(self, line: str) -> tuple[Place, Job] | None:
        """The first lane in a line or group, and its first job. If a record is lost, what led to it is removed."""
        party = self._first(line)[0]
        if not party and _is_group(line):
            self._move_to(self._place(line), None)
        elif not party:
            self._set_line(line, None)
        elif _is_group(party):
            return self._first_lane(party)
        elif job := self.head(lane := self._place(party)):
            return lane, job
        else:
            self._withdraw(lane)
        self._records.jobs.note_damage()
        return None

    def _place(self, party: str) -> Place:
        if party not in self._places:
            self._places[party] = self._tables.places.load(party) or Place(party)
        return self._places[party]

    def _save(self, place: Place) -> None:
        if place.line:
            self._tables.places.save(place)

    def _first(self, line: str) -> tuple[str, int]:
        """The first party and its ticket, or nothing but empty values."""
        return self._tables.places.first(line) or ("", 0)

    def _blocker(self, job: Job, ticket: int) -> tuple[Limit | None, int]:
        """The limit that will hold a job longest and until when, or none if it may go. Older tickets go first."""
        route, holds = route_of(job), []
        for limit, need in self.binding_needs(job):
            ready = self._ready_for(limit, job, need["cost"], ticket)
            ahead, its_ticket = self._first(f"{limit.id}\n{route}") if route in limit.routes else ("", 0)
            if ahead and its_ticket < ticket:
                holds.append((limit, max(ready, self._tables.due.get(route, limit.id) or self._now)))
            elif ready > self._now:
                holds.append((limit, ready))
        return max(holds, key=lambda hold: hold[1], default=(None, self._now))

    def _ready_for(self, limit: Limit, job: Job, cost: int, ticket: int) -> int:
        opened, claim = OpenLimit(self._records, limit), limit.claim
        ready, cause = opened.hold(job.id, cost, 1)
        if cause and (ready, cause) != (limit.held, limit.cause):
            limit.held, limit.cause = ready, cause
            self._records.save(limit)
        if not (claim and self._claimed_before(limit, ticket)):
            return ready
        return max(ready, min(opened.ready(job.id, claim["cost"] + cost, 2), int(claim["expires"])))

    def _move_to(self, place: Place, line: str | None, ready: int | None = None) -> None:
        """Move a lane or a group to a line, or out of the one that it is in. Whoever is behind it gets a look."""
        old, place.line = place.line, line
        self._save(place)
        if old and not line:
            self._tables.places.delete(place.id)
        if old and not _is_group(old):
            self._set_line(old, self._now if self._first(old)[0] else None)
        if line and line != old and not _is_group(line):
            self._set_line(line, ready, only_earlier=True)

    def _set_line(self, line: str, due: int | None, only_earlier: bool = False) -> None:
        limit_id, _, route = line.partition("\n")
        self._records.set_due(route, limit_id, due, only_earlier)
        if limit_id != FREE:
            limit = self._records.limit(limit_id)
            if due is None:
                limit.routes.pop(route, None)
            else:
                limit.routes[route] = True
            self._records.save(limit)

    def _withdraw(self, lane: Place) -> None:
        line = lane.line
        self._move_to(lane, None)
        if line and _is_group(line):
            group, (first, ticket) = self._place(line), self._first(line)
            if not first or ticket != group.ticket:
                group.ticket = ticket
                self._move_to(group, group.line if first else None)

    def _stand(self, lane: Place, job: Job, limit: Limit | None, ready: int) -> None:
        """Have a lane wait for ``limit``, or only for a worker."""
        self._withdraw(lane)
        line = f"{limit.id if limit else FREE}\n{route_of(job)}"
        if limit and limit.keyed:
            self._move_to(lane, line, ready)
            return
        shared = ",".join(other.id for other, _ in self.needs(job) if not other.keyed)
        group = self._place(f"+{shared}\n{route_of(job)}")
        self._move_to(lane, group.id)
        if not (group.line and group.ticket < lane.ticket):
            group.ticket = lane.ticket
            self._move_to(group, line, ready)

    def _claimed_before(self, limit: Limit, ticket: int) -> bool:
        return bool(limit.claim and limit.claim["expires"] > self._now and limit.claim["ticket"] < ticket)

    def _claim(self, limit: Limit, lane: Place, job: Job, **terms: int) -> None:
        limit.claim = {"lane": lane.id, "ticket": lane.ticket, "cost": self._cost(limit, job), **terms}
        self._records.save(limit)

    def _cost(self, limit: Limit, job: Job) -> int:
        return next(int(need["cost"]) for other, need in self.needs(job) if other is limit)

    def _note_miss(self, limit: Limit) -> None:
        """Drop a claim whose moment has passed. The miss counts for the lane that made it, whichever lane finds it."""
        if (claim := limit.claim) and "grace" in claim and claim["expires"] <= self._now:
            lane, limit.claim = self._place(claim["lane"]), None
            longest = claim["grace"] >= self._records.jobs.lease  # which is not waited twice in a row
            lane.misses = 0 if longest else lane.misses + 1
            self._save(lane)
            self._records.save(limit)

    def _claim_share(self, limit: Limit, lane: Place, job: Job, ready: int) -> None:
        """Keep a lane's share of a limit where it had its turn, while it waits for another."""
        lane.moves += 1
        self._note_miss(limit)
        if self._claimed_before(limit, lane.ticket):
            return
        cost, timed = self._cost(limit, job), [rule for rule in self._records.rules(limit) if rule.times]
        recovery = max((r.period * cost / r.times if r.window == "bucket" else r.period for r in timed), default=-1)
        if ready - self._now <= recovery:
            self._claim(limit, lane, job, expires=ready + CLAIM_PER_MOVE)
        elif lane.moves >= MOVES_BEFORE_CLAIM:
            self._claim(limit, lane, job, expires=self._now + lane.moves * CLAIM_PER_MOVE)

    def _claim_turn(self, limit: Limit, lane: Place, job: Job, ready: int) -> None:
        """Keep the share of a lane whose worker came too early, for a moment that doubles each time it is missed."""
        if self._claimed_before(limit, lane.ticket):
            return
        self._note_miss(limit)
        grace = min(FIRST_GRACE << min(lane.misses, MOST_DOUBLINGS), self._records.jobs.lease)
        self._claim(limit, lane, job, grace=grace, expires=min(ready + grace, NEVER))
