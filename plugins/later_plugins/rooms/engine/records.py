"""Rooms and limits, each read once and written once in a step."""

from __future__ import annotations

from typing import Any

from ...core.records import compact, load, to_json
from ...jobs.engine.states import Jobs
from ...jobs.record import NEVER
from ...jobs.takings import ready_topic
from .key_index import index_key
from .models import Limit, LimitRule, Room
from .plans import with_plan
from .tables import Tables


class RoomRecords:
    def __init__(self, jobs: Jobs, tables: Tables) -> None:
        self.jobs = jobs
        self.tables = tables
        self.now = jobs.now
        self.read_only = False
        """Set by a step that saves nothing, so that it does not trim the logs either."""
        self._rooms: dict[str, Room] = {}
        self._limits: dict[str, Limit] = {}
        self._changed_rooms: dict[str, Room] = {}
        self._changed_limits: dict[str, Limit] = {}
        self._stored: set[str] = set()
        self._due_before: dict[str, int] = {}
        jobs.at_commit.append(self.flush)

    def room(self, name: str) -> Room:
        if name not in self._rooms:
            self._rooms[name] = self.jobs.loaded(Room, self.tables.rooms.load(name)) or Room(name)
        return self._rooms[name]

    def room_of(self, limit: Limit) -> Room:
        return self.room(limit.room)

    def limit(self, limit_id: str) -> Limit:
        if limit_id not in self._limits:
            if stored := self.tables.limits.load(limit_id):
                self._stored.add(limit_id)
            found = self.jobs.loaded(Limit, stored)
            self._limits[limit_id] = found or Limit(limit_id, limit_id.partition(":")[0])
            if not found:
                self.recount_log(self._limits[limit_id])
        limit = self._limits[limit_id]
        room = self.room(limit.room)
        # What was done to the whole room reaches each key when it is next read.
        if limit.resumes != room.resumes:
            limit.resumes = room.resumes
            limit.paused = limit.refused = limit.failures = limit.open = 0
        if limit.resets != room.resets:
            limit.resets, limit.override, limit.adapted = room.resets, None, None
        if limit.plan and limit.plan["expires"] <= self.now:
            limit.plan = None
        if limit.adapted and limit.adapted["expires"] <= self.now and not limit.running:
            limit.adapted = None
        return limit

    def recount_log(self, limit: Limit) -> None:
        """Make the limit's summary from its log, when one of the two has been lost."""
        before = limit.entries
        limit.total, limit.entries, oldest, newest = self.tables.starts.summary(limit.id)
        limit.oldest, limit.newest = oldest or 0, newest or limit.newest
        if limit.entries != before and not self.jobs.checking:
            self.jobs.note_damage()
            self.save(limit)

    def limits_of(self, room: Room, count: int, after: str = "") -> list[str]:
        return self.tables.limits.under(f"{room.name}:", after, count)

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
        return self.tables.due.first(route) or ("", NEVER)

    def set_due(self, route: str, limit_id: str, time: int | None, only_earlier: bool = False) -> None:
        """Workers sleep until a route's first due time, so only an earlier one needs a notification."""
        if route not in self._due_before:
            self._due_before[route] = self.first_due(route)[1]
        if time is None:
            self.tables.due.delete(route, limit_id)
            return
        self.tables.due.set(route, limit_id, time, only_earlier)
        if time < self._due_before[route]:
            self.jobs.notify(ready_topic(route))

    def wake_lines(self, limit: Limit) -> None:
        """Have the first in each of the limit's lines looked at again, since capacity may have come early."""
        for route in limit.routes:
            self.set_due(route, limit.id, self.now, only_earlier=True)
        if limit.claim and "grace" in limit.claim:
            limit.claim["expires"] = min(limit.claim["expires"], self.now + limit.claim["grace"])
        self.save(limit)

    def rules(self, limit: Limit) -> list[LimitRule]:
        """Every live definition holds, so the stricter one does. With none, the room is gone and holds nobody."""
        room = self.room_of(limit)
        overrides: dict[str, Any] = (room.override or {}) | (limit.override or {})
        rules = [load(LimitRule, declared | overrides) for declared in room.rules.values()]
        return with_plan(rules, limit.plan) if limit.plan and rules else rules

    def forget_idle(self, budget: int) -> bool:
        """Have some of the limits deleted that have nothing left to remember, and return whether there may be more."""
        idle = self.tables.limits.idle(self.now, budget)
        for limit_id in idle:
            self.save(self.limit(limit_id))
        return len(idle) == budget

    def flush(self) -> None:
        for limit in self._changed_limits.values():
            self._write_limit(limit)
        for room in self._changed_rooms.values():
            if (
                room.rules
                or room.override
                or max(room.paused, room.refused) > self.now
                or self.limits_of(room, count=1)
            ):
                expires = min((rule["expires"] for rule in room.rules.values()), default=None)
                self.tables.rooms.save(room.name, to_json(compact(room)), expires, room.rescan)
            else:
                self.tables.rooms.delete(room.name)
        self._changed_limits.clear()
        self._changed_rooms.clear()

    def _write_limit(self, limit: Limit) -> None:
        if index_key(self.tables.keys, limit, room := self.room_of(limit), self.now):
            self.save(room)
        forget = limit.forgettable_at
        if forget <= self.now and limit.newest:  # the period may have grown since the last start
            forget = max((limit.newest + rule.period for rule in self.rules(limit) if rule.times), default=0)
        if forget > self.now:
            self._stored.add(limit.id)
            idle = None if forget == NEVER else forget
            self.tables.limits.save(limit.id, to_json(compact(limit)), idle)
            return
        del self._limits[limit.id]
        if limit.id in self._stored:
            self.tables.limits.delete(limit.id)
            self.tables.starts.trim(limit.id, NEVER)
            self.save(self.room(limit.room))
