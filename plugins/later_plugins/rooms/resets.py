"""Calendar quotas. A store knows no zones, so whoever declares such a room sends the coming resets with it."""

from __future__ import annotations

import json
from functools import lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from ..core.errors import ConfigurationError
from ..core.settings import settings
from ..storage.base import Store

if TYPE_CHECKING:
    from ..jobs.replies import Rooms
    from ..schedule.rule import Rule

_SAMPLE_FROM = 1_767_225_600_000  # any fixed time: every process must work out the same definition
_SAMPLES = 14
_MOST_AHEAD = 200


def calendar_of(resets: Any, timezone: Any) -> dict[str, Any]:
    """The part of a definition that says when it resets. Its ``period`` is the longest usual time between resets."""
    from ..schedule.rule import Rule

    try:
        form = json.dumps(Rule(resets, timezone).to_json(), sort_keys=True)
    except ConfigurationError as error:
        raise ConfigurationError(f"resets=: {error}") from None
    rule = _rule(form)
    times = rule.last(_SAMPLES, 0, _SAMPLE_FROM)
    if len(times) < 2:
        raise ConfigurationError(f"resets= must come round regularly, and {rule.describe()!r} does not")
    return {"window": "calendar", "resets": rule.describe(), "calendar": form, "period": _longest_gap(times)}


def with_boundaries(rooms: Rooms, store: Store) -> Rooms:
    """The definitions, each calendar's with its last reset and those that come while the declaration lasts."""
    calendars = {name: rule for name, rule in rooms.items() if "calendar" in rule}
    if not calendars:
        return rooms
    now = store.now()
    return {**rooms, **{name: _dated(rule, now) for name, rule in calendars.items()}}


def _dated(definition: dict[str, Any], now: int) -> dict[str, Any]:
    rule, horizon = _rule(definition["calendar"]), now + 2 * settings().lease
    times = rule.last(1, 0, now) or [now - definition["period"]]
    while times[-1] <= horizon and len(times) < _MOST_AHEAD and (later := rule.after(max(times[-1], now))):
        times.append(later)
    return definition | {"boundaries": times, "period": max(definition["period"], _longest_gap(times))}


def _longest_gap(times: list[int]) -> int:
    return max((later - earlier for earlier, later in pairwise(times)), default=0)


@lru_cache(maxsize=256)
def _rule(form: str) -> Rule:
    from ..schedule.rule import Rule

    return Rule.from_json(json.loads(form))
