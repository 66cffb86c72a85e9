"""Who waits for what: jobs in lanes, lanes in groups or lines, groups in lines. See ``lua/lib/5_lines.lua``."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ...jobs.record import HERE, NEVER, Job
from .limits import OpenLimit
from .records import SQL, Limit, Records

_RELEASED_PER_WORKER = 16
_CLAIM_PER_MOVE = 30_000
_MOVES_BEFORE_CLAIM = 3

Need = dict[str, Any]


@dataclass
class Place:
    """Where a lane or a group stands."""

    id: str
    line: str | None = None
    ticket: int = 0
    moves: int = 0


def _is_group(party: str) -> bool:
    return party.startswith("+")


class Lines:
    def __init__(self, records: Records) -> None:
        self._records, self._step, self._now = records, records.step, records.now
        self._places: dict[str, Place] = {}

    def needs(self, job: Job) -> list[tuple[Limit, Need]]:
        return [(self._records.limit(need["limit"]), need) for need in job.needs or ()]

    def lane_of(self, job: Job) -> Place:
        return self._place("=" + ",".join(limit.id for limit, _ in self.needs(job)) + "\n" + job.route)

    def head(self, lane: Place) -> Job | None:
        return next(iter(self._records.jobs.all(SQL.head, lane.id)), None)

    def route(self, job: Job) -> Limit:
        return self._records.limit("|" + job.route)

    def oversize(self, job: Job) -> tuple[Limit, int, int] | None:
        """A limit whose whole capacity is less than the job's cost, with both."""
        for limit, need in self.needs(job):
            for rule in self._records.rules(limit):
                if rule.times and need["cost"] > rule.capacity:
                    return limit, need["cost"], rule.capacity
        return None

    def blocker(self, job: Job, ticket: int, in_hand: bool = False) -> tuple[Limit, int] | None:
        """The limit that will hold a job longest and until when, or nothing if it may go. Older tickets go first."""
        needs = [] if self.oversize(job) else self.needs(job)
        holds = [self._hold(limit, self._ready_for(limit, job, need["cost"], ticket), ticket) for limit, need in needs]
        if not any(holds) and not in_hand and job.route != str(HERE):
            route = self.route(job)
            has_room = route.running < _RELEASED_PER_WORKER * self._records.jobs.outbox.workers(job.route)
            holds = [self._hold(route, self._now if has_room else NEVER, ticket)]
        return max(filter(None, holds), key=lambda hold: hold[1], default=None)

    def unclaim(self, lane: Place, job: Job) -> None:
        lane.moves = 0
        for limit, _ in self.needs(job):
            if limit.claim and limit.claim["lane"] == lane.id:
                limit.claim = None
                self._records.poke(limit)

    def arrange(self, lane: Place) -> None:
        """Put a lane where its first job has to wait, or away if it has none."""
        job = self.head(lane)
        self._withdraw(lane)
        if job:
            self._stand(lane, job, *(self.blocker(job, lane.ticket) or (self.route(job), self._now)))

    def serve(self, limit: Limit, budget: int, release: Callable[[Job, Place], None]) -> int:
        """Let the lanes in a limit's line take turns. Returns what is left of ``budget``."""
        self._records.save(limit)
        while limit.standing and budget > 0:
            budget -= 1
            party = self._first(limit.id)[0][0]
            lane = self._place(self._first(party)[0][0] if _is_group(party) else party)
            job = self.head(lane)
            assert job, "a lane with no job stands in no line"
            hold = self.blocker(job, lane.ticket)
            if hold is None:
                release(job, lane)
            elif hold[0] is limit:
                limit.due = hold[1]
                break
            else:
                if limit.room and hold[0].room:
                    self._claim_share(limit, lane, job, hold[1])
                self._stand(lane, job, *hold)
        return budget

    def wanted_elsewhere(self, limit: Limit, route: str) -> bool:
        """Whether jobs of another queue wait for this limit. Lanes take turns, so the first few are a fair sample."""
        return any(party.partition("\n")[2] != route for party, _ in self._first(limit.id, 8))

    def _place(self, party: str) -> Place:
        if party not in self._places:
            stored = self._step.execute(SQL.load_place, (party,)).fetchall()
            self._places[party] = Place(party, *(stored[0] if stored else ()))
        return self._places[party]

    def _first(self, line: str, count: int = 1) -> list[tuple[str, int]]:
        return self._step.execute(SQL.line, (line, count)).fetchall()

    def _hold(self, limit: Limit, ready: int, ticket: int) -> tuple[Limit, int] | None:
        if limit.standing and self._first(limit.id)[0][1] < ticket:
            return limit, max(ready, limit.due or NEVER)
        return (limit, ready) if ready > self._now else None

    def _ready_for(self, limit: Limit, job: Job, cost: int, ticket: int) -> int:
        opened, claim = OpenLimit(self._records, limit), limit.claim
        ready = opened.ready(job.id, limit.held + cost, limit.permits + 1)
        if not claim or claim["expires"] <= self._now or claim["ticket"] >= ticket:
            return ready
        beside = opened.ready(job.id, limit.held + claim["cost"] + cost, limit.permits + 2)
        return max(ready, min(beside, int(claim["expires"])))

    def _step_to(self, place: Place, line: str | None) -> None:
        if place.line != line:
            for counted, change in ((place.line, -1), (line, 1)):
                if counted and not _is_group(counted):
                    limit = self._records.limit(counted)
                    limit.standing += change
                    limit.due = limit.due if limit.standing else None
                    self._records.save(limit)
        if line:
            self._step.execute(SQL.save_place, (place.id, line, place.ticket, place.moves))
        elif place.line:
            self._step.execute(SQL.delete_place, (place.id,))
        place.line = line

    def _withdraw(self, lane: Place) -> None:
        line = lane.line
        self._step_to(lane, None)
        if line and _is_group(line):
            group, rest = self._place(line), self._first(line)
            if rest and rest[0][1] == group.ticket:
                return
            line, group.ticket = group.line, rest[0][1] if rest else 0
            self._step_to(group, line if rest else None)
        if line and self._records.limit(line).standing:
            self._records.poke(self._records.limit(line))

    def _stand(self, lane: Place, job: Job, limit: Limit, ready: int) -> None:
        self._withdraw(lane)
        if limit.keyed:
            self._step_to(lane, limit.id)
        else:
            shared = ",".join(other.id for other, _ in self.needs(job) if not other.keyed)
            group = self._place(f"+{shared}\n{job.route}")
            self._step_to(lane, group.id)
            if group.line and group.ticket < lane.ticket:
                return
            if group.line:
                self._records.poke(self._records.limit(group.line))
            group.ticket = lane.ticket
            self._step_to(group, limit.id)
        self._records.poke(limit, ready)

    def _claim_share(self, limit: Limit, lane: Place, job: Job, ready: int) -> None:
        """Keep a lane's share of a limit where it had its turn, while it waits for another."""
        lane.moves += 1
        if limit.claim and limit.claim["expires"] > self._now and limit.claim["ticket"] < lane.ticket:
            return
        cost = next(need["cost"] for other, need in self.needs(job) if other is limit)
        timed = [rule for rule in self._records.rules(limit) if rule.times]
        recovery = max((r.period * cost / r.times if r.window == "bucket" else r.period for r in timed), default=-1)
        if ready - self._now <= recovery:
            expires = ready + _CLAIM_PER_MOVE
        elif lane.moves >= _MOVES_BEFORE_CLAIM:
            expires = self._now + lane.moves * _CLAIM_PER_MOVE
        else:
            return
        limit.claim = {"lane": lane.id, "ticket": lane.ticket, "cost": cost, "expires": expires}
