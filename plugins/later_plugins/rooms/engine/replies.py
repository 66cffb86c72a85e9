"""What a reply says of the provider's quota.

A count is old when it comes: it was taken as its call arrived. Calls that started more than ``TRAVEL`` later are not in
it, those that started that much earlier are, and of those in between there is no telling.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

from ..constants import FOREIGN_MEMORY, LONGEST_REFILL, MOST_OBSERVED, PLAN_MEMORY, TRAVEL, UNIT, USUAL_REFILL
from . import plans
from .limits import OpenLimit
from .models import Limit
from .plans import Plan
from .records import RoomRecords


class QuotaUpdate:
    def __init__(self, records: RoomRecords, limit: Limit, need: Mapping[str, Any], started: int | None) -> None:
        """It answers the call that ``started`` with the charge in ``need``. With no such time, its count is new."""
        self._records, self._limit, self._now = records, limit, records.now
        self._timed = OpenLimit(records, limit).timed
        self._log_begins = self._now - limit.span if self._timed else self._now
        self._started, self._cost = started or self._now, need["cost"]
        self._own = 0 if started is None or need.get("settled") else self._cost
        self._charge = limit.charges if started is None else need["charge"]
        self._is_newest = self._charge >= limit.replied

    def apply(self, said: Mapping[str, Any]) -> None:
        limit = self._limit
        limit.replied = max(limit.replied, self._charge)
        if said.get("refills") and said.get("size") and "remaining" in said:
            self._follow_bucket(said)
        else:
            if said.get("size") and self._is_newest and (period := said.get("period") or self._declared_period()):
                self._keep_plan({"size": said["size"], "period": period})
            if "remaining" in said and "reset" in said:
                self._count(said["remaining"], said["reset"])
        self._records.save(limit)

    def _declared_period(self) -> int:
        """Zero if there is none. A calendar's is none, since a plan counts over any period."""
        return max((rule.period for rule in self._timed if not (rule.reported or rule.resets)), default=0)

    def _keep_plan(self, plan: Plan) -> None:
        old, self._limit.plan = self._limit.plan, plan
        plan["expires"] = self._now + plan["period"] + PLAN_MEMORY
        if old and (plan["size"] > old["size"] or plan["period"] < old["period"]):
            self._records.wake_lines(self._limit)

    def _others(self, since: int) -> list[tuple[int, int]]:
        """The time and amount of the other calls' starts. What has left the log is estimated, and put at its start."""
        limit, own, begins, found = self._limit, self._own, self._log_begins, []
        with self._records.tables.starts.after(limit.id, max(since, begins)) as entries:
            for time, amount in entries:
                mine = min(own, amount) if time >= self._started > begins else 0
                own = 0 if time >= self._started else own
                found.append((time, amount - mine))
        if self._started > begins:
            return found
        unseen = max((limit.charges - self._charge) * self._cost - sum(amount for _, amount in found), 0)
        if self._timed:
            unseen = min(unseen, math.ceil((begins - self._started + 1) / limit.span * limit.total))
        return [(begins, unseen), *found]

    def _count(self, said: int, reset: int) -> None:
        """A window's count holds beside earlier ones. The other calls are taken off it, in ``doubt``, and given back
        as their own replies show that they were counted."""
        limit = self._limit
        doubt = sum(amount for _, amount in self._others(self._started - TRAVEL))
        new = {"remaining": said - doubt, "expires": self._now + reset, "charges": limit.charges}
        new |= {"said": said, "doubt": doubt, "cost": self._cost}
        counts = [seen for seen in (*limit.observed, new) if seen["expires"] > self._now]
        for seen in counts:  # one of format 1 lacks these
            seen.update({"said": seen["remaining"], "doubt": 0, "cost": 0} | seen)
        least = min((seen["said"] for seen in counts), default=0)
        dearest = max((seen["cost"] for seen in counts), default=0)
        certain = least - max(limit.running - limit.answered, limit.charges - limit.replied) * dearest
        for seen in counts:
            if (back := min(certain - seen["remaining"], seen["doubt"])) > 0:
                seen.update(remaining=seen["remaining"] + back, doubt=seen["doubt"] - back)
                if seen is not new:
                    self._records.wake_lines(limit)
        limit.observed = _strictest(counts, limit.charges)

    def _follow_bucket(self, said: Mapping[str, Any]) -> None:
        """The mirror is moved only as far as the count proves it wrong."""
        limit, now, size = self._limit, self._now, said["size"]
        remaining, known = min(said["remaining"], size), limit.plan and "level" in limit.plan and limit.plan
        old = known if known and known["size"] == size else None
        if known and not old and not self._is_newest:
            return
        plan = dict(old or {"size": size, "period": self._declared_period() or USUAL_REFILL, "foreign": 0, "basis": 0})
        lacking = size - remaining
        if said.get("period"):
            plan["period"] = said["period"]
        elif said.get("reset") and lacking and lacking >= min(plan["basis"], size / 2):  # the least harmed by rounding
            plan.update(period=min(math.ceil(size / lacking * said["reset"]), LONGEST_REFILL), basis=lacking)

        others = self._others(self._started - TRAVEL)
        since, counted = self._started, remaining
        if since <= self._log_begins:  # what has left the log was spent while the bucket refilled
            since, unseen = others.pop(0)
            counted = plans.refilled(plan, remaining - unseen, since - self._started)
        most = self._replay(plan, counted, since, [one for one in others if one[0] > since + TRAVEL])
        least = min(self._replay(plan, counted, since, others), remaining)
        if old:
            before = plans.level_at(old, now)
        else:
            with self._records.tables.starts.after(limit.id, 0) as entries:
                before = self._replay(plan, size, 0, list(entries))
        missing = before - most if before - most >= said.get("rounding", UNIT) else 0
        if old:
            kept = FOREIGN_MEMORY / (FOREIGN_MEMORY + max(now - old["heard"], 0))
            plan["foreign"] = min(math.floor(old["foreign"] * kept) + missing, size)
        level = max(before - missing, least) if self._is_newest else before - missing
        self._keep_plan(plan | {"level": level, "time": now, "heard": now})
        if level > before or (old and plan["foreign"] < old["foreign"]):
            self._records.wake_lines(limit)

    def _replay(self, plan: Plan, level: int, since: int, starts: list[tuple[int, int]]) -> int:
        for time, amount in starts:
            level, since = plans.refilled(plan, level, time - since) - amount, max(time, since)
        return plans.refilled(plan, level, self._now - since)


def _strictest(counts: list[dict[str, int]], charges: int) -> list[dict[str, int]]:
    """Leave out each count that another, which is no higher and lasts no shorter, makes needless."""
    kept: list[dict[str, int]] = []
    for seen in sorted(counts, key=lambda seen: (-seen["expires"], seen["remaining"])):
        if not kept or (seen["remaining"] < kept[-1]["remaining"] and len(kept) < MOST_OBSERVED):
            kept.append(seen)
            continue
        last, remaining = kept[-1], min(kept[-1]["remaining"], seen["remaining"])
        last.update(said=min(last["said"], seen["said"]), cost=max(last["cost"], seen["cost"]))
        highest = min(one["remaining"] + one["doubt"] for one in (last, seen))
        if remaining < last["remaining"]:
            last["charges"] = charges
        last.update(remaining=remaining, doubt=highest - remaining)
    return kept
