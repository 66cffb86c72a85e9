"""What a key's provider allows it, as far as replies have told. ``replies.py`` keeps that up to date.

A refilling bucket is mirrored: its ``level`` at a ``time`` falls with each start, and rises by ``size`` in each
``period``. A little is left in it, for calls that travel unevenly and, as ``foreign``, for what others take from it.
"""

from __future__ import annotations

import math
from dataclasses import replace

from ..constants import LONGEST_PLAN, TRAVEL
from .models import LimitRule

Plan = dict[str, int]


def with_plan(rules: list[LimitRule], plan: Plan) -> list[LimitRule]:
    size, period = plan["size"], plan["period"]
    if "level" not in plan:
        if any(rule.times and period > rule.period * LONGEST_PLAN for rule in rules):
            return rules
        return [*rules, LimitRule("plan", times=size, period=period, reported=True)]
    # The period may be worked out from rounded figures, hence the allowance.
    return [
        replace(rule, window="bucket", burst=rule.times)
        if rule.follows and size <= rule.times and size / period <= 1.1 * rule.times / rule.period
        else rule
        for rule in rules
    ]


def refilled(plan: Plan, level: int, elapsed: int) -> int:
    return min(level + math.floor(max(elapsed, 0) / plan["period"] * plan["size"]), plan["size"])


def level_at(plan: Plan, now: int) -> int:
    return refilled(plan, plan["level"], now - plan["time"])


def take(plan: Plan, amount: int, now: int) -> None:
    plan.update(level=min(level_at(plan, now) - amount, plan["size"]), time=now)


def holds(plan: Plan, amount: int) -> int:
    """When the bucket holds ``amount`` and its reserve, or is full."""
    size, period = plan["size"], plan["period"]
    reserve = min(min(TRAVEL / period, 0.1) * size + plan["foreign"], size / 2)
    lacking = min(amount + reserve, size) - plan["level"]
    return plan["time"] + math.ceil(lacking / size * period) if lacking > 0 else 0
