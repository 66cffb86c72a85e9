"""Rooms and limits, each read once and written once in a step."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...core.records import compact, load
from ...jobs.engine.states import Jobs
from ...jobs.record import NEVER
from ...jobs.sql.records import to_json
from ...jobs.takings import ready_topic
from ...storage.sql import Queries

SQL = Queries(Path(__file__).parent / "rooms.sql")


@dataclass
class Room:
    name: str
    rules: dict[str, dict[str, Any]] = field(default_factory=dict)
    """The definitions that live workers declare, each with when it ``expires``."""
    override: dict[str, int] | None = None
    paused: int = 0
    running: int = 0
    resumes: int = 0
    resets: int = 0
    rescan: str | None = None


@dataclass
class Limit:
    """One key of one room. Amounts are in thousandths of a unit."""

    id: str
    room: str
    override: dict[str, int] | None = None
    paused: int = 0
    resumes: int = 0
    resets: int = 0

    running: int = 0
    waiting: int = 0
    backlog: int = 0
    """The cost of the jobs waiting."""
    routes: dict[str, bool] = field(default_factory=dict)
    """Those on which it has a line."""
    claim: dict[str, Any] | None = None

    # What has been spent: the log's summary, the windows' meters and the provider's own counts.
    total: int = 0
    entries: int = 0
    oldest: int = 0
    newest: int = 0
    span: int = 0
    charges: int = 0
    since: int = 0
    """When it was first charged. An earlier start was of a record that has been forgotten since."""
    keep: int = 0
    meters: dict[str, dict[str, Any]] = field(default_factory=dict)
    observed: list[dict[str, int]] = field(default_factory=list)

    # The breaker.
    failures: int = 0
    remember: int = 0
    open: int = 0
    probe: str | None = None

    @property
    def keyed(self) -> bool:
        return not self.id.endswith(":")

    @property
    def forgettable_at(self) -> int:
        if self.running or self.waiting or self.override or self.routes:
            return NEVER
        return max(self.keep, self.paused, self.failures and self.remember, *(s["expires"] for s in self.observed))


@dataclass
class Rule:
    """A definition with the overrides applied. ``times`` is zero where there is no window."""

    id: str
    keyed: bool = False
    expires: int = 0
    window: str = "sliding"
    times: int = 0
    period: int = 0
    burst: int = 0
    concurrency: int = 0
    failures: int = 0
    cooldown: int = 0

    def __post_init__(self) -> None:
        self.times = self.period and self.times
        self.capacity = self.burst if self.window == "bucket" else self.times


class Records:
    def __init__(self, jobs: Jobs) -> None:
        self.jobs = jobs
        self.step = jobs.step
        self.now = jobs.now
        self._rooms: dict[str, Room] = {}
        self._limits: dict[str, Limit] = {}
        self._changed_rooms: dict[str, Room] = {}
        self._changed_limits: dict[str, Limit] = {}
        self._stored: set[str] = set()
        self._due_before: dict[str, int] = {}
        jobs.at_commit.append(self.flush)

    def room(self, name: str) -> Room:
        if name not in self._rooms:
            self._rooms[name] = self.jobs.loaded(Room, self.step.value(SQL.load_room, (name,))) or Room(name)
        return self._rooms[name]

    def room_of(self, limit: Limit) -> Room:
        return self.room(limit.room)

    def limit(self, limit_id: str) -> Limit:
        if limit_id not in self._limits:
            if stored := self.step.value(SQL.load_limit, (limit_id,)):
                self._stored.add(limit_id)
            found = self.jobs.loaded(Limit, stored)
            self._limits[limit_id] = found or Limit(limit_id, limit_id.partition(":")[0])
            if not found:
                self.recount_log(self._limits[limit_id])
        limit = self._limits[limit_id]
        room = self.room(limit.room)
        # What was done to the whole room reaches each key when it is next read.
        if limit.resumes != room.resumes:
            limit.resumes, limit.paused, limit.failures, limit.open = room.resumes, 0, 0, 0
        if limit.resets != room.resets:
            limit.resets, limit.override = room.resets, None
        return limit

    def recount_log(self, limit: Limit) -> None:
        """Make the limit's summary from its log, when one of the two has been lost."""
        before = limit.entries
        [(limit.total, limit.entries, oldest, newest)] = self.step.execute(SQL.log_summary, (limit.id,)).fetchall()
        limit.oldest, limit.newest = oldest or 0, newest or limit.newest
        if limit.entries != before and not self.jobs.checking:
            self.jobs.note_damage()
            self.save(limit)

    def limits_under(self, prefix: str, after: str = "", count: int = -1) -> list[str]:
        return self.step.column(SQL.limits_under, {"prefix": prefix, "after": after, "count": count})

    def save(self, record: Room | Limit) -> None:
        if isinstance(record, Room):
            self._changed_rooms[record.name] = record
        else:
            self._changed_limits[record.id] = record

    def rescan(self, room: Room) -> None:
        """Have every limit of the room looked at again, a few in each tick."""
        room.rescan = ""
        self.save(room)
        self.jobs.wake_at(self.now)

    def first_due(self, route: str) -> tuple[str, int]:
        """The limit whose line on a route is next looked at, and when."""
        return next(iter(self.step.execute(SQL.first_due, (route,)).fetchall()), ("", NEVER))

    def set_due(self, route: str, limit_id: str, time: int | None, only_earlier: bool = False) -> None:
        """Workers sleep until a route's first due time, so only an earlier one needs a notification."""
        if route not in self._due_before:
            self._due_before[route] = self.first_due(route)[1]
        if time is None:
            self.step.execute(SQL.delete_due, (route, limit_id))
            return
        self.step.execute(SQL.set_due, {"route": route, "limit": limit_id, "due": time, "only_earlier": only_earlier})
        if time < self._due_before[route]:
            self.step.notify(ready_topic(route))

    def poke(self, limit: Limit) -> None:
        """Have the first in each of the limit's lines looked at again, since capacity may have come early."""
        for route in limit.routes:
            self.set_due(route, limit.id, self.now, only_earlier=True)
        if limit.claim and "grace" in limit.claim:
            limit.claim["expires"] = min(limit.claim["expires"], self.now + limit.claim["grace"])
        self.save(limit)

    def rules(self, limit: Limit) -> list[Rule]:
        """Every live definition holds, so the stricter one does. With none, the room is gone and holds nobody."""
        room = self.room_of(limit)
        overrides: dict[str, Any] = (room.override or {}) | (limit.override or {})
        return [load(Rule, declared | overrides) for declared in room.rules.values()]

    def forget_idle(self, budget: int) -> bool:
        """Have some of the limits deleted that have nothing left to remember, and return whether there may be more."""
        idle = self.step.column(SQL.idle_limits, (self.now, budget))
        for limit_id in idle:
            self.save(self.limit(limit_id))
        return len(idle) == budget

    def flush(self) -> None:
        for limit in self._changed_limits.values():
            self._write_limit(limit)
        for room in self._changed_rooms.values():
            if room.rules or room.override or room.paused > self.now or self.limits_under(f"{room.name}:", count=1):
                expires = min((rule["expires"] for rule in room.rules.values()), default=None)
                self.step.execute(SQL.save_room, (room.name, expires, room.rescan, to_json(compact(room))))
            else:
                self.step.execute(SQL.delete_room, (room.name,))
        self._changed_limits.clear()
        self._changed_rooms.clear()

    def _write_limit(self, limit: Limit) -> None:
        forget = limit.forgettable_at
        if forget <= self.now and limit.newest:  # the period may have grown since the last start
            forget = max((limit.newest + rule.period for rule in self.rules(limit) if rule.times), default=0)
        if forget > self.now:
            self._stored.add(limit.id)
            idle = None if forget == NEVER else forget
            self.step.execute(SQL.save_limit, {"id": limit.id, "idle": idle, "record": to_json(compact(limit))})
            return
        del self._limits[limit.id]
        if limit.id in self._stored:
            self.step.execute(SQL.delete_limit, (limit.id,))
            self.step.execute(SQL.trim_starts, (limit.id, NEVER))
            self.save(self.room(limit.room))
