"""The keys whose jobs are held, why, and what to do about it."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache
from typing import Literal, NamedTuple

from ..core.durations import HOUR, MINUTE, SECOND
from ..core.messages import Route
from ..core.phrases import counted, span
from ..jobs.queries import Filter, Worker, job_page, live_workers, transitions
from ..rooms.queries import KnownRoom, RoomStatus, known_rooms
from ..storage.base import Store
from ..storage.lockstep import read_each
from .flow import how_to_start
from .jobs import worker_of

Level = Literal["fault", "warning", "ok"]
_LEVELS = ("fault", "warning", "ok")

_LONG_HOLD = 10 * SECOND
"""A provider's hold is worth a warning from this length on, and so is a job that keeps its key's only slot."""
_HUNG = 10 * MINUTE
_SLOWER_THAN_USUAL = 5
_MOST_HOLDERS = 20


class Holder(NamedTuple):
    """A running job that others wait for."""

    job: str
    task: str
    worker: str | None
    since: int


@dataclass(frozen=True)
class StuckKey:
    room: str
    status: RoomStatus
    level: Level
    """``ok`` for one that is held as its room intends, and will move by itself soon."""
    why: str
    fix: str | None = None
    holders: Sequence[Holder] = ()
    """Longest running first."""

    @property
    def name(self) -> str:
        return self.room + (f", key {self.status.label}" if self.status.label else "")

    @property
    def message(self) -> str:
        waiting = f"{counted(self.status.waiting, 'job')} waiting, the oldest for {span(_waited(self.status))}"
        return f"{self.name}: {self.why} ({waiting})"


def held_keys(store: Store, count: int = 20) -> list[StuckKey]:
    """Faults first, and then by longest wait. A room with no keys counts as one."""
    judge, found = _Judge(store), list[StuckKey]()

    def notable(room: KnownRoom) -> tuple[KnownRoom, list[RoomStatus]]:
        whole = room.status() if room.keyed else None
        # What holds a whole room is said once. So is what holds the keys of another room too.
        return room, [whole] if whole and whole.cause else room.notable_keys(count)

    for room, keys in read_each(store, notable, known_rooms(store).values()):
        found += filter(None, (judge.of(room, one) for one in keys if one.waiting and not one.held_by))
    return sorted(found, key=lambda one: (_LEVELS.index(one.level), -_waited(one.status)))[:count]


def _waited(status: RoomStatus) -> float:
    return status.oldest_wait.total_seconds() * SECOND if status.oldest_wait else 0


class _Judge:
    def __init__(self, store: Store) -> None:
        self._store, self._now = store, store.now()
        self._workers: Sequence[Worker] = live_workers(store)
        self._running = cache(self._read_running)

    def of(self, room: KnownRoom, status: RoomStatus) -> StuckKey | None:
        if status.cause in (None, "concurrency"):
            return self._behind_jobs(room, status)
        left, cause = self._left(status.held_until), status.cause
        why = f"{status.reason}" + (f", for another {span(left)}" if left else "")
        resume = f"`{_command('resume', room, status)}`"
        if cause == "no_worker":
            return StuckKey(room.name, status, "fault", why, how_to_start(status.route or ""))
        if cause == "gathering":
            return StuckKey(room.name, status, "ok", why)
        if cause == "breaker":
            dead = shlex.join(["later", "dead", "--room", room.name, *_key_options(status)])
            return StuckKey(room.name, status, "fault", why, f"see the errors with `{dead}`; once mended, {resume}")
        if cause == "paused":
            return StuckKey(room.name, status, "warning", why if left else f"{why} until it is resumed", resume)
        if cause == "limit":
            slow = left > MINUTE or self._left(status.drains_at) > HOUR
            why += f": {status.limit}" + (", overridden" if status.override else "")
            change = _command("reset-limit" if status.override else "set-limit", room, status)
            fix = f"`{change}`" if status.override else f"`{change} --rate RATE`"
            return StuckKey(room.name, status, "warning" if slow else "ok", why, f"wait, or change it with {fix}")
        slow = left >= _LONG_HOLD
        fix = "wait, and lower the limit if it recurs" + (f"; {resume} tries at once" if cause == "retry_after" else "")
        return StuckKey(room.name, status, "warning" if slow else "ok", why, fix)

    def _behind_jobs(self, room: KnownRoom, status: RoomStatus) -> StuckKey | None:
        """One that waits for a slot, of its room or of a worker, is stuck if none has changed hands for long."""
        if status.cause:
            holders, why = self._running(Filter(room=room.name, key=status.key)), status.reason
            long = max(_LONG_HOLD, _SLOWER_THAN_USUAL * (status.usual_gap or 0))
        else:
            queue = Route.parse(status.route or "|").queue
            holders, why = self._running(Filter(queue=queue)), f"no worker of the queue {queue!r} has a free slot"
            long = max(MINUTE, _SLOWER_THAN_USUAL * (status.usual_gap or 0))
        still = self._now - holders[-1].since if holders else 0
        if not status.cause and min(still, _waited(status)) < long:
            return None
        if not holders:  # a caller of enter() has the slot, or a job has just ended
            return StuckKey(room.name, status, "ok", f"{why}")
        first = holders[0]
        where = f"the worker {first.worker}" if first.worker else "a worker that is gone or unknown"
        why = "its concurrency limit is reached" if status.cause else why
        why = f"{why}: job {first.job} ({first.task}) has run for {span(self._now - first.since)} on {where}"
        fix = f"see `later inspect {first.job}`; if it hangs, kill that worker, and give the task a time limit"
        level: Level = "ok" if still < long else "warning" if still < _HUNG else "fault"
        return StuckKey(room.name, status, level, why, fix, holders)

    def _read_running(self, where: Filter) -> list[Holder]:
        page = job_page(self._store, replace(where, states=("running",)), _MOST_HOLDERS)
        holders = [
            Holder(one.job.id, one.job.task, worker_of(one.job, self._workers), transitions(one)[-1].time)
            for one in page.jobs
        ]
        return sorted(holders, key=lambda holder: holder.since)

    def _left(self, until: datetime | None) -> float:
        return until.timestamp() * SECOND - self._now if until else 0


def _key_options(status: RoomStatus) -> list[str]:
    parts = status.key if isinstance(status.key, tuple) and all(status.key) else [status.label]
    return [word for part in parts if part for word in ("--key", part)]


def _command(action: str, room: KnownRoom, status: RoomStatus) -> str:
    return shlex.join(["later", "rooms", action, room.name, *_key_options(status)])
