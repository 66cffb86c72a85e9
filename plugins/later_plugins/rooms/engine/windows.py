"""The kinds of window. Fixed windows and buckets keep a meter beside the log."""

from __future__ import annotations

import math
from typing import Any

from ..constants import AMOUNT_TOLERANCE, MOST_LOWS, TIME_TOLERANCE, UNKNOWN_RESET
from .log import StartLog
from .models import LimitRule


class Sliding:
    def __init__(self, log: StartLog, rule: LimitRule, stored: dict[str, Any] | None) -> None:
        self.log, self.rule, self.now = log, rule, log.now
        self.meter = self._bring_up_to_date(stored)

    @staticmethod
    def name(rule: LimitRule) -> str:
        """Rules with one name share a meter."""
        return f"{rule.window}:{rule.period}"

    def _bring_up_to_date(self, meter: dict[str, Any] | None) -> dict[str, Any]:
        return {}

    def used(self) -> int:
        return self.log.used(self.rule.period)

    def frees(self, amount: int) -> int:
        """When ``amount`` of what is used will be free again."""
        return self.log.frees(self.rule.period, amount)

    def charge(self, amount: int) -> None:
        pass

    def refund(self, amount: int, started: int, number: int) -> None:
        pass


class Fixed(Sliding):
    def _bring_up_to_date(self, meter: dict[str, Any] | None) -> dict[str, Any]:
        meter = meter or {"used": self.log.used(self.rule.period), "opened": self.log.limit.newest}
        return meter if self.now < meter["opened"] + self.rule.period else {"used": 0, "opened": 0}

    def used(self) -> int:
        return int(self.meter["used"])

    def frees(self, amount: int) -> int:
        return int(self.meter["opened"]) + self.rule.period

    def charge(self, amount: int) -> None:
        self.meter.update(opened=self.meter["opened"] or self.now, used=self.used() + amount)

    def refund(self, amount: int, started: int, number: int) -> None:
        if self.meter["opened"] <= started:
            self.meter["used"] = max(self.used() - amount, 0)


class Calendar(Fixed):
    """A fixed window that ``ends`` at a rule's next reset. Until a worker has said when that is, it stays open."""

    @staticmethod
    def name(rule: LimitRule) -> str:
        return f"calendar:{rule.resets}"

    def _bring_up_to_date(self, meter: dict[str, Any] | None) -> dict[str, Any]:
        began = max((time for time in self.rule.boundaries if time <= self.now), default=0)
        ends = min((time for time in self.rule.boundaries if time > self.now), default=0)
        if not meter:
            meter = {"used": self.log.used(self.now - began + 1), "opened": began or self.now, "ends": 0}
        elif meter["opened"] < began or 0 < meter["ends"] <= self.now:
            meter = {"used": 0, "opened": self.now, "ends": 0}
        return meter | {"ends": ends or meter["ends"]}

    def frees(self, amount: int) -> int:
        return int(self.meter["ends"]) or self.now + UNKNOWN_RESET

    def charge(self, amount: int) -> None:
        super().charge(amount)
        self.log.limit.keep = max(self.log.limit.keep, self.meter["ends"])


class Bucket(Sliding):
    """``used`` is how far the bucket is below full.

    What overflowed a full bucket is gone, so a refund is at most the lowest that ``used`` has been since its charge.
    ``lows`` is a rising list of [charge number, used just before it], from which that is read.
    """

    @staticmethod
    def name(rule: LimitRule) -> str:
        return f"bucket:{rule.period}:{rule.times}"

    def _drained(self, meter: dict[str, Any]) -> float:
        return float(max(meter["used"] - max(self.now - meter["time"], 0) * meter["rate"], 0))

    def _bring_up_to_date(self, meter: dict[str, Any] | None) -> dict[str, Any]:
        if meter:
            return meter | {"used": self._drained(meter), "time": max(meter["time"], self.now)}
        # A new bucket starts from an older one, or else from the log.
        limit, rule = self.log.limit, self.rule
        older = [self._drained(other) for other in limit.meters.values() if "rate" in other]
        used = min(max(older) if older else self.log.used(rule.period), rule.capacity)
        return {"used": used, "time": self.now, "rate": rule.times / rule.period, "lows": [[limit.charges + 1, 0]]}

    def used(self) -> int:
        return math.ceil(float(self.meter["used"]) - AMOUNT_TOLERANCE)

    def frees(self, amount: int) -> int:
        exact: float = amount - (self.used() - self.meter["used"])
        return self.now + max(math.ceil(exact / float(self.meter["rate"]) - TIME_TOLERANCE), 1)

    def charge(self, amount: int) -> None:
        meter, limit = self.meter, self.log.limit
        lows = meter["lows"] = [low for low in meter["lows"] if low[1] < meter["used"]]
        lows.append([limit.charges, meter["used"]])
        if len(lows) > MOST_LOWS:
            lows[0][0] = lows.pop(1)[0]
        meter["used"] += amount
        limit.keep = max(limit.keep, self.now + math.ceil(meter["used"] / meter["rate"]))

    def refund(self, amount: int, started: int, number: int) -> None:
        meter = self.meter
        amount = min([amount, meter["used"], *(used for charge, used in meter["lows"] if charge > number)])
        lowest = math.inf
        for low in reversed(meter["lows"]):
            lowest = low[1] = min(lowest, low[1] - amount if low[0] > number else low[1])
        meter["used"] -= amount


WINDOWS: dict[str, type[Sliding]] = {"sliding": Sliding, "fixed": Fixed, "calendar": Calendar, "bucket": Bucket}
