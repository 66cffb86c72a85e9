"""What one limit allows: the cost started in a window is at most ``times``."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from ...jobs.engine.alerts import alert_of_pause, raise_alert
from ...jobs.record import HERE, NEVER, Job
from ..constants import BREAKER_MEMORY
from . import gathering, plans
from .adaptive import Pace
from .log import StartLog
from .models import Limit, LimitRule
from .records import RoomRecords
from .windows import WINDOWS, Sliding

Charge = tuple[Mapping[str, Any], int | None]
"""A need, and when it was charged if that is known."""


class OpenLimit:
    """A limit with its log and its meters brought up to now."""

    def __init__(self, records: RoomRecords, limit: Limit) -> None:
        self._records, self._limit, self._now = records, limit, records.now
        self._log = StartLog(records, limit)
        self._windows: dict[str, Sliding] = {}
        self.rules = records.rules(limit)
        self.timed = [rule for rule in self.rules if rule.times]
        adaptive = [rule for rule in self.timed if rule.adaptive]
        self.pace = Pace(limit, adaptive, self._now) if adaptive else None
        if self.timed:
            self._log.trim(max(rule.period for rule in self.timed))
            for rule in self.timed:
                kind = WINDOWS[rule.window]
                self._windows[kind.name(rule)] = kind(self._log, rule, limit.meters.get(kind.name(rule)))
            limit.meters = {name: window.meter for name, window in self._windows.items() if window.meter}

    def window(self, rule: LimitRule) -> Sliding:
        return self._windows[WINDOWS[rule.window].name(rule)]

    @property
    def paused_until(self) -> int:
        limit, room = self._limit, self._records.room_of(self._limit)
        return max(limit.paused, limit.refused, room.paused, room.refused)

    def room_for(self, rule: LimitRule, amount: int) -> int:
        """When a window will have room. ``NEVER``, if that is more than it holds."""
        window = self.window(rule)
        used = window.used()
        excess = used + (min(amount, rule.capacity) if rule.reported else amount) - rule.capacity
        return self._now if excess <= 0 else NEVER if excess > used else window.frees(excess)

    def ready(self, job_id: str | None, amount: int, slots: int) -> int:
        """When a job may have ``amount`` and ``slots``, both counted with whatever is set aside for others."""
        return self.hold(job_id, amount, slots)[0]

    def hold(self, job_id: str | None, amount: int, slots: int) -> tuple[int, str | None]:
        """That time, and the cause: the first that applies of a pause, a refusal and the breaker, or the longest."""
        if not self.rules:
            return self._now, None
        limit, room = self._limit, self._records.room_of(self._limit)
        has_breaker = limit.open and any(rule.failures for rule in self.rules)
        stops = {
            "paused": max(limit.paused, room.paused),
            "retry_after": max(limit.refused, room.refused),
            "breaker": (limit.open if limit.probe in (None, job_id) else NEVER) if has_breaker else 0,
        }
        full = any(rule.concurrency and limit.running + slots > rule.concurrency for rule in self.rules)
        paced = self.pace.ready(slots > 1) if self.pace else 0
        waits = {
            "concurrency": NEVER if full else 0,
            "limit": max([paced, *(self.room_for(rule, amount) for rule in self.timed if not rule.reported)]),
            "provider": self._provider_allows(amount),
        }
        if self.rules[0].size:
            waits["gathering"] = gathering.ready(self._records, limit, self.rules, job_id)
        until = max(*stops.values(), *waits.values())
        if until <= self._now:
            return self._now, None
        longest = max(waits, key=waits.__getitem__)
        return until, next((cause for cause, time in stops.items() if time > self._now), longest)

    def _provider_allows(self, amount: int) -> int:
        limit = self._limit
        times = [seen["expires"] for seen in limit.observed if amount > seen["remaining"]]
        times += (self.room_for(rule, amount) for rule in self.timed if rule.reported)
        return max([*times, plans.holds(limit.plan, amount) if limit.plan and "level" in limit.plan else 0])

    def learned(self) -> dict[str, dict[str, int]]:
        """The ``times`` and ``period`` of the provider's ``plan`` and of the ``learned`` limit, where there is one."""
        found, plan = {}, self._limit.plan
        if plan:
            found["plan"] = {"times": plan["size"], "period": plan["period"]}
            if "level" in plan:
                found["plan"]["available"] = max(plans.level_at(plan, self._now), 0)
        if learned := self.pace and self.pace.learned():
            found["learned"] = learned
        return found

    def charge(self, amount: int) -> int:
        limit = self._limit
        limit.charges, limit.since = limit.charges + 1, limit.since or self._now
        if self.timed:
            self._log.add(amount, min(rule.period for rule in self.timed))
        for window in self._windows.values():
            window.charge(amount)
        for seen in limit.observed:
            seen["remaining"] -= amount
        if limit.plan and "level" in limit.plan:
            plans.take(limit.plan, amount, self._now)
        if self.pace and amount:
            self.pace.charge(amount)
        self._records.save(limit)
        return limit.charges

    def refund(self, amount: int, started: int, number: int) -> None:
        if started < (self._limit.since or NEVER):
            return
        for seen in self._limit.observed:
            if seen["charges"] < number:  # only what was taken from it
                seen["remaining"] += amount
        self._log.refund(started, amount)
        for window in self._windows.values():
            window.refund(amount, started, number)
        self._records.save(self._limit)

    def undo(self, need: Mapping[str, Any], started: int) -> None:
        """Take back a call that was never made. What a provider gives back of one that was, only its replies tell."""
        self.refund(need["cost"], started, need["charge"])
        if (plan := self._limit.plan) and "level" in plan:
            plans.take(plan, -need["cost"], self._now)
        if self.pace and need["cost"]:
            self.pace.undo(need["cost"], started, need["charge"])

    def settle(self, need: Mapping[str, Any], started: int, amount: int) -> None:
        if amount > need["cost"]:
            self.charge(amount - need["cost"])
        else:
            self.refund(need["cost"] - amount, started, need["charge"])
            self._records.wake_lines(self._limit)


def refuse_calls(records: RoomRecords, calls: Sequence[Charge], until: int, guessed: bool) -> None:
    """The provider has refused a call with these charges. If ``until`` is a guess, adaptive limits know better."""
    limits = [(records.limit(need["limit"]), need, started) for need, started in calls]
    paces = [OpenLimit(records, limit).pace if limit.adapted and started else None for limit, _, started in limits]
    for (limit, need, started), pace in zip(limits, paces, strict=True):
        if pace and started:
            end = pace.refuse(need["cost"], started, need["charge"], 0 if guessed else until - records.now)
        elif guessed and any(paces):
            continue
        else:
            end = until
        alert_of_pause(records.jobs, limit.id, limit.refused, end)
        limit.refused = max(limit.refused, end)
        records.save(limit)


def judge(records: RoomRecords, limit: Limit, job: Job, outcome: str | None) -> None:
    """Count an outcome, by the strictest definition. Only its probe can close a breaker that is open."""
    if limit.open and limit.probe != job.id:
        return
    failures, was_open = limit.failures + 1, limit.open
    for rule in records.rules(limit):
        if rule.failures and outcome == "succeeded":
            limit.failures = limit.open = 0
        elif rule.failures and outcome in ("failed", "retrying"):
            limit.failures, limit.remember = failures, max(limit.remember, records.now + rule.cooldown + BREAKER_MEMORY)
            if was_open or failures >= rule.failures:
                limit.open = max(limit.open, records.now + rule.cooldown)
    if bool(limit.open) != bool(was_open):
        kind = "breaker_closed" if was_open else "breaker_opened"
        raise_alert(records.jobs, kind, job=None if job.route == str(HERE) else job, limit=limit.id, until=limit.open)
