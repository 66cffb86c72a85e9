"""A room's options, checked, and the names and amounts that the store knows them by."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from typing import Any, Literal, get_args

from ..core.durations import Duration, describe, milliseconds
from ..core.errors import ConfigurationError
from ..core.rates import rate as read_rate
from ..core.text import choice, escape, escape_key, shown, suggest
from .constants import UNIT
from .resets import calendar_of

MOST = 10**10
UNPLACED = "?"
"""A room with no limit, for jobs whose key or cost only their own process can work out. No escaped name is like it."""
UNSORTED = ":?"
"""Ends the id of the limit for items whose key has yet to be worked out. They wait for nothing but a worker."""
Window = Literal["sliding", "fixed", "bucket"]
_WINDOWS = get_args(Window)


@dataclass(frozen=True)
class Breaker:
    """After ``failures`` in a row, hold the room's jobs for ``cooldown``, then let one through to try."""

    failures: int = 5
    cooldown: Duration = "1m"

    def __post_init__(self) -> None:
        whole(self.failures, "failures")
        milliseconds(self.cooldown, "cooldown", positive=True)


def _number(value: object, what: str) -> Decimal:
    try:
        if isinstance(value, bool) or not isinstance(value, int | float | str | Decimal):
            raise InvalidOperation
        number = Decimal(f"{value:.9f}" if isinstance(value, float) else value)
        if number.is_nan():
            raise InvalidOperation
    except InvalidOperation:
        raise ConfigurationError(f"{what}={shown(value)} is not a number") from None
    if number > MOST:
        raise ConfigurationError(f"{what} is more than the limit of {MOST:,}")
    if number < 0:
        raise ConfigurationError(f"{what}={number.normalize():.14g} is negative")
    return number


def whole(value: object, what: str) -> int:
    number = _number(value, what)
    if number < 1 or number % 1:
        raise ConfigurationError(f"{what}={shown(value)} must be a whole number of at least 1")
    return int(number)


def amount(value: object, what: str) -> int:
    """A cost in thousandths, rounded up."""
    return math.ceil(_number(value, what) * UNIT)


def limit_id(room: str, key: object, keyed: bool) -> str:
    """``<room>:<key>``, with nothing after the colon for a room that has no keys."""
    if not keyed:
        return f"{escape(room)}:"
    return f"{escape(room)}:" + escape_key(key)


def room_id(limit: str) -> str:
    """The escaped name in a limit's id, also where that is the room's stand-in."""
    return limit.partition(":")[0].removeprefix(UNPLACED)


def read_limits(
    times: object, period: object, burst: object, concurrency: object, rate: object = None
) -> dict[str, int]:
    """Those that are given, as the store keeps them."""
    if rate is not None:
        if times is not None or period is not None:
            raise ConfigurationError("rate= stands for times= and period=: give it or them")
        times, every = read_rate(rate)
        period = f"{every}ms"
    found = {
        name: whole(value, name) * UNIT for name, value in (("times", times), ("burst", burst)) if value is not None
    }
    if period is not None:
        found["period"] = milliseconds(period, "period", positive=True)
    if concurrency is not None:
        found["concurrency"] = whole(concurrency, "concurrency")
    return found


def heeds_ends(rule: Mapping[str, Any]) -> bool:
    """Whether the end of a job, and not only its start, can let another in."""
    return "concurrency" in rule or "failures" in rule


def rule_of(
    limits: dict[str, int],
    window: object,
    breaker: object,
    keyed: bool,
    *,
    adaptive: object = False,
    resets: object = None,
    timezone: object = None,
    follows: bool = False,
) -> dict[str, Any]:
    """The definition that workers declare. Two are the same if their ``id`` is.

    One that ``follows`` counts as a bucket for a key whose provider reports a bucket that is no larger and no faster.
    """
    kind = choice(window)
    if kind not in _WINDOWS:
        hint = suggest(kind, _WINDOWS) or f"; use one of {_WINDOWS}"
        raise ConfigurationError(f"window={shown(window)} is unknown{hint}")
    calendar = {}
    if resets is not None:
        if "times" not in limits or "period" in limits or "burst" in limits or kind != "sliding":
            raise ConfigurationError(
                'resets= goes with times=, as in times=1000, resets="daily at 00:00", '
                "and takes the place of period=, rate=, window= and burst="
            )
        calendar = calendar_of(resets, timezone)
    elif timezone is not None:
        raise ConfigurationError('timezone= is the zone of resets=, as in resets="daily at 00:00"')
    elif ("times" in limits) != ("period" in limits):
        given, missing = ("times", "period") if "times" in limits else ("period", "times")
        raise ConfigurationError(f"{given}= needs {missing}= beside it, as in times=10, period=30")
    if not limits:
        raise ConfigurationError("a waiting room needs times= and period=, or concurrency=")
    if "times" not in limits and (kind != "sliding" or "burst" in limits):
        raise ConfigurationError("window= and burst= need times= and period=")
    if (kind == "bucket") != ("burst" in limits):
        raise ConfigurationError('window="bucket" and burst= go together; burst=1 spaces starts evenly')
    rule: dict[str, Any] = {**limits, "window": kind, "keyed": keyed, **calendar}
    if not isinstance(adaptive, bool):
        raise ConfigurationError(f"adaptive={shown(adaptive)} must be True or False")
    if adaptive:
        if "times" not in limits:
            raise ConfigurationError('adaptive=True needs a ceiling to stay below, such as rate="200/s"')
        rule["adaptive"] = True
    if follows and "times" in rule and rule["window"] == "sliding":
        rule["follows"] = True
    if isinstance(breaker, Breaker):
        rule |= {"failures": whole(breaker.failures, "failures"), "cooldown": milliseconds(breaker.cooldown)}
    elif breaker is not None:
        raise ConfigurationError(f'breaker={shown(breaker)} must be like Breaker(failures=5, cooldown="1m")')
    return rule | {"id": describe_rule(rule)}


def check_override(rule: Mapping[str, Any], override: Mapping[str, int]) -> None:
    """Refuse an override that makes no sense with the definition."""
    if rule["window"] != "calendar":
        declared = {name: rule[name] for name in ("times", "period", "burst", "concurrency") if name in rule}
        rule_of({**declared, **override}, rule["window"], None, False)
    elif "period" in override or "burst" in override:
        raise ConfigurationError(f"this room resets {rule['resets']}, so only its times and concurrency can be set")


def describe_rule(rule: dict[str, Any]) -> str:
    parts = [f"calls of {rule['size']} items, or after {describe(rule['wait'])}"] if "size" in rule else []
    if "resets" in rule:
        parts.append(f"{rule['times'] // UNIT}, reset {rule['resets']}")
    elif "times" in rule:
        burst = f" of {rule['burst'] // UNIT}" if "burst" in rule else ""
        parts.append(f"{rule['times'] // UNIT} in {describe(rule['period'])} ({rule['window']}{burst})")
    if rule.get("adaptive"):
        parts.append("adaptive")
    if "concurrency" in rule:
        parts.append(f"{rule['concurrency']} at once")
    if "failures" in rule:
        parts.append(f"held {describe(rule['cooldown'])} after {rule['failures']} failures")
    return ", ".join(parts) + (", per key" if rule["keyed"] else "")
