"""Finds a limit that nobody states. The twin is ``lua/lib/adaptive.lua``. Rates are amounts per millisecond.

Starts are spaced evenly, since that suits a bucket and a window of any period. A *run* lasts from the end of one pause
to the end of the next. The provider had nothing left at either end, so what it accepted in between measures its limit.
The pace then stays just below that ``base`` until ``hold`` has been spent, which makes the next refusals a small share
of the calls. After that it climbs, ever faster, in case the limit has risen.
"""

from __future__ import annotations

import math
from typing import Any

from ..constants import (
    ADAPTED_MEMORY,
    CALLS_PER_REFUSAL,
    CLIMB_KEPT,
    FEW_CALLS,
    FIRST_PAUSE,
    IDLE_GAP,
    LONGEST_LAG,
    LONGEST_PAUSE,
    PACE_MARGIN,
    PACE_SLACK,
    RAMP_GROWTH,
    RAMP_MEMORY,
    RAMP_RATE,
    RAMP_SLACK,
    RISEN,
    RUN_PER_PAUSE,
    SHORTEST_CLIMB,
    UNIT,
)
from .models import Limit, LimitRule


def _rounded(number: float) -> float:
    """Lua stores only 14 digits."""
    return float(f"{number:.6g}")


def _factor(pace: dict[str, Any], paced: float) -> float:
    """The pace over its ``base``, so far into a run."""
    beyond: float = (paced - pace["hold"]) / pace["climb"]
    if beyond > 0:
        return 1 + 0.1 * beyond + 0.55 * beyond * beyond
    return 1 - PACE_MARGIN * (1 - math.sqrt(paced / pace["hold"]))


class Pace:
    """Works on ``Limit.adapted``:

    - the spacing: a ``rate``, and the ``debt`` at a ``time``. ``unit`` is the usual cost.
    - this run: ``since`` when, its ``first`` start, what was ``spent``, and how much of that was ``paced``, that is,
      held back by the pace. Charges up to number ``cut`` belong to earlier runs; it is zero until the first refusal.
    - the ``last`` run, which is measured again as each of its refusals comes in.
    """

    def __init__(self, limit: Limit, rules: list[LimitRule], now: int) -> None:
        self._limit, self._now = limit, now
        self._rule = min(rules, key=lambda rule: (rule.times / rule.period, rule.period))
        self._ceiling = self._rule.times / self._rule.period

    def ready(self, calls_ahead: int) -> int:
        if not (pace := self._limit.adapted):
            return 0
        debt = pace["debt"] + calls_ahead * pace["unit"]
        spaced = pace["time"] + math.ceil(debt / pace["rate"]) - (PACE_SLACK if pace["cut"] else RAMP_SLACK)
        return int(max(spaced, pace["first"] + pace["lag"]))  # after a pause, one call goes alone

    def learned(self) -> dict[str, int] | None:
        if not ((pace := self._limit.adapted) and pace["cut"]):
            return None
        times = min(math.ceil(pace["rate"] * self._rule.period), self._rule.times)
        return {"times": times - times % UNIT if times > 10 * UNIT else times, "period": self._rule.period}

    def charge(self, amount: int) -> None:
        now = self._now
        if not self._limit.adapted:
            self._limit.adapted = dict.fromkeys(("debt", "first", "spent", "paced", "cut", "lag", "undone"), 0)
            self._limit.adapted.update(rate=_rounded(RAMP_RATE * amount), unit=amount, time=now, since=now)
        pace = self._limit.adapted
        elapsed = max(now - pace["time"], 0)
        is_paced = not pace["first"] or elapsed * pace["rate"] <= 1.5 * pace["debt"]
        if not (is_paced or self._limit.waiting) and elapsed > IDLE_GAP:  # a lull says nothing of the limit
            pace.update(since=now, spent=0)
        pace.update(debt=max(pace["debt"] - math.floor(elapsed * pace["rate"]), 0) + amount, time=now)
        pace.update(first=pace["first"] or now, spent=pace["spent"] + amount, unit=(7 * pace["unit"] + amount) // 8)
        pace["expires"] = now + (ADAPTED_MEMORY if pace["cut"] else RAMP_MEMORY)
        if pace["undone"]:
            pace["undone"] -= 1
        elif is_paced and pace["cut"]:
            pace["paced"] += amount
            self._set_rate(pace)
        elif is_paced:
            pace["rate"] = _rounded(min(pace["rate"] + amount / RAMP_GROWTH, self._rule.times))

    def undo(self, amount: int, started: int, number: int) -> None:
        if (pace := self._limit.adapted) and number > pace["cut"]:
            pace.update(debt=max(pace["debt"] - amount, 0), spent=max(pace["spent"] - amount, 0))
            pace.update(undone=pace["undone"] + 1, first=0 if pace["first"] == started else pace["first"])

    def refuse(self, amount: int, started: int, number: int, wait: int) -> int:
        """Until when to pause. ``wait`` is what the provider asked for, or zero."""
        now, pace = self._now, self._limit.adapted
        assert pace
        if number > pace["cut"]:  # the others of its wave were already on their way
            if pace["cut"] and started - pace["first"] <= pace["lag"] / 2:  # the pause was too short
                last = pace["last"]
                longer = math.ceil(last["pause"] * (2 if last["pause"] < LONGEST_LAG else 1.5))
                last.update(spent=last["spent"] + pace["spent"], pause=min(longer, LONGEST_PAUSE))
            else:
                pace["last"] = self._end_run(pace, wait)
            pace.update(cut=self._limit.charges, since=now + pace["last"]["pause"], lag=min(now - started, LONGEST_LAG))
            pace.update(first=0, spent=0, paced=0, debt=0, time=now)
        last = pace["last"]
        last.update(spent=last["spent"] - amount, refusals=last["refusals"] + 1)
        if not pace["first"]:
            pace["since"] = max(pace["since"], now + wait)
            self._measure(pace, wait)
        pace["expires"] = max(pace["since"], now) + ADAPTED_MEMORY
        return int(max(pace["since"], now + wait))

    def _end_run(self, pace: dict[str, Any], wait: int) -> dict[str, Any]:
        """``high`` is the rate that was refused. The next is at least ``least``, and at a guess ``share`` of it.

        After a climb, the ``guess`` is a rate from earlier in that climb.
        """
        high = _rounded(min(pace["rate"], self._ceiling))
        run = {"began": pace["since"], "stopped": self._now, "spent": pace["spent"], "high": high, "refusals": 0}
        pause, climbed = max(FIRST_PAUSE, pace["unit"] / high), bool(pace["cut"] and pace["paced"] > pace["hold"])
        if not pace["cut"]:
            run |= {"share": 0.5, "least": _rounded(high / 64), "base": high, "hold": 0, "climb": 0}
        else:
            before = pace["last"]
            share = 0.98 if pace["paced"] > pace["hold"] / 2 else _rounded(max(before["share"] * before["share"], 0.5))
            least = pace["base"] * (0.5 if pace["spent"] > FEW_CALLS * pace["unit"] else share)
            run |= {"share": share, "least": _rounded(least)} | {name: pace[name] for name in ("base", "hold", "climb")}
            pause = pause if wait else max(pause, (pace["since"] - before["stopped"]) / 4)
        if climbed:
            passed = pace["hold"] + CLIMB_KEPT * (pace["paced"] - pace["hold"])
            run["guess"] = _rounded(pace["base"] * _factor(pace, passed))
        return run | {"pause": min(math.ceil(pause), LONGEST_PAUSE), "climbed": climbed}

    def _measure(self, pace: dict[str, Any], wait: int) -> None:
        last, unit = pace["last"], pace["unit"]
        length, paused = max(pace["since"] - last["began"], 1), pace["since"] - last["stopped"]
        mean = max(last["spent"], 0) / length
        # The mean is too low by the part of the pause that was not needed, and if the limit rose during the run.
        needless = min(paused, 1_000 if wait and wait % 1_000 == 0 else last["pause"] / 2)
        most = last["spent"] / max(length - needless, 1) * (1.75 if last["climbed"] else 1)
        guess = last.get("guess", last["high"] * last["share"])
        base = max(mean, min(most, guess), last["least"]) if mean else 0.7 * last["high"]
        base = pace["base"] = _rounded(max(min(base, last["high"]), min(unit / LONGEST_PAUSE, last["high"])))

        # A refusal that came only far above the mean shows that they come late, so the next climb is slower. After a
        # climb it may also show that the limit has risen, hence the bound.
        scale, overshoot = base / last["base"], max(1 - mean / last["high"], 0)
        slower = min(10 * last["spent"] * overshoot * overshoot, 4 * last["climb"] if last["climbed"] else math.inf)
        climb = max(SHORTEST_CLIMB * unit, 0.95 * scale * last["climb"], slower)
        # It is held longer each time that a climb finds the same limit, until refusals and pauses cost little.
        has_risen = last["climbed"] and scale > RISEN
        trust = 0.33 if has_risen else 4 if last["climbed"] else 1
        enough = max(CALLS_PER_REFUSAL * last["refusals"] * unit, RUN_PER_PAUSE * paused * base)
        pace.update(climb=math.ceil(climb), hold=math.ceil(max(min(trust * scale * last["hold"], enough), climb)))
        pace["paced"] = pace["hold"] if has_risen else 0  # it may have stopped short, so the next climb begins at once
        self._set_rate(pace)

    def _set_rate(self, pace: dict[str, Any]) -> None:
        rate = pace["base"] * _factor(pace, pace["paced"])
        pace["rate"] = _rounded(min(rate, 1.25 * self._ceiling))  # there the definition takes over
