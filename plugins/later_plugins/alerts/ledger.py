"""Which alerts have been delivered, and which may be now. The pumps share this, and change it by compare-and-swap."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from ..core.durations import MINUTE
from .alert import KINDS, Facts, Kind
from .constants import KEPT_ALERTS

WINDOW = MINUTE
"""A kind gives ``KEPT_ALERTS`` single alerts in so long. After that it gives one a window, until one is quiet."""

Due = tuple[Kind, int, list[Facts]]
"""One alert to deliver: its kind, how many it stands for, and the facts of the latest."""


@dataclass
class Ledger:
    kinds: dict[str, dict[str, int]] = field(default_factory=dict)
    """For each: how many have been ``taken``, when its window ``ends``, and how many singles that has ``left``."""
    claims: dict[str, dict[str, Any]] = field(default_factory=dict)
    """The ``alerts`` that some pump is delivering, and when another may take it that the pump has died: ``ends``."""
    hooked_until: int = 0
    """Until then a pump with hooks is alive, and those without leave the alerts to it."""

    def take(self, counts: Mapping[str, int], latest: Mapping[str, list[Facts]], now: int) -> list[Due]:
        """What may be delivered now, oldest first."""
        due = [one for kind in KINDS for one in self._take(kind, counts.get(kind, 0), latest.get(kind, []), now)]
        return sorted(due, key=lambda one: one[2][-1]["time"])

    def next_due(self, counts: Mapping[str, int]) -> int | None:
        held = (state["ends"] for kind, state in self.kinds.items() if counts.get(kind, 0) > state["taken"])
        return min(held, default=None)

    def _take(self, kind: Kind, count: int, latest: list[Facts], now: int) -> Iterator[Due]:
        state = self.kinds.get(kind, {"taken": 0, "ends": 0, "left": 0})
        new, fresh = count - state["taken"], [facts for facts in latest if facts["number"] > state["taken"]]
        if new <= 0 or not fresh:
            return
        ends, left = state["ends"], state["left"]
        if not ends - WINDOW <= now < ends + (0 if left else WINDOW):
            ends, left = now + WINDOW, KEPT_ALERTS
        if new <= left:
            self.kinds[kind] = {"taken": count, "ends": ends, "left": left - new}
            yield from ((kind, 1, [facts]) for facts in fresh)
        elif left or now >= ends:
            self.kinds[kind] = {"taken": count, "ends": now + WINDOW, "left": 0}
            yield kind, new, fresh
