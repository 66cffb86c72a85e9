"""History as the shapes of an SVG that is 100 units each way, and is stretched to fit."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ..core.durations import DAY, HOUR, MINUTE
from ..core.phrases import relative, span
from ..stats.queries import Point
from .visit import Visit

SPANS = {"3h": (3 * HOUR, 5 * MINUTE), "24h": (DAY, 30 * MINUTE), "3d": (3 * DAY, HOUR)}
"""How far back a chart goes, and how long each of its columns is."""


@dataclass(frozen=True)
class Column:
    x: float
    caption: str
    parts: list[tuple[str, float, float]]
    """The tone, top and height of each part of its bar."""


@dataclass(frozen=True)
class Chart:
    scale: list[str]
    axis: list[str]
    width: float
    columns: list[Column]
    line: str = ""
    """The points of a path."""


class History:
    """Divides points among the columns of the span that the visitor chose."""

    names = tuple(SPANS)

    def __init__(self, visit: Visit) -> None:
        self.name = name if (name := visit.get("span").strip().lower()) in SPANS else next(iter(SPANS))
        self._length, self.step = SPANS[self.name]
        self._now = visit.now
        self.since = self._now - self._now % self.step + self.step - self._length
        self._count = self._length // self.step

    def bars(self, points: Sequence[Point], tones: Mapping[str, str]) -> Chart:
        """Stacks the counts that ``tones`` names."""
        sums = [{name: sum(getattr(one, name) for one in part) for name in tones} for part in self._parts(points)]
        top, columns = _round_up(max(sum(each.values()) for each in sums)), []
        for place, counts in enumerate(sums):
            y, parts = 100.0, []
            for name in filter(counts.get, counts):
                height = max(100 * counts[name] / top, 1)  # one failure among thousands must still show
                parts.append((tones[name], round(y := y - height, 2), round(height, 2)))
            columns.append(self._column(place, ", ".join(f"{n:,} {name}" for name, n in counts.items()), parts))
        return Chart([f"{top:,}", f"{top // 2:,}", "0"], self._axis, 100 / self._count, columns)

    def waiting(self, points: Sequence[Point]) -> Chart:
        values = [max((one.waiting for one in part), default=0) for part in self._parts(points)]
        top = _round_up(max(values))
        return self._line(values, top, [f"{top:,}", f"{top // 2:,}", "0"], "{:,} waiting")

    def use(self, points: Sequence[Point]) -> Chart:
        values = [min(max((one.use or 0 for one in part), default=0), 1) for part in self._parts(points)]
        return self._line(values, 1, ["Limit", "50%", "0"], "{:.0%} of the limit")

    def _line(self, values: Sequence[float], top: float, scale: list[str], caption: str) -> Chart:
        line = " ".join(
            f"{100 * at / (self._count - 1):.2f},{100 - 100 * one / top:.2f}" for at, one in enumerate(values)
        )
        columns = [self._column(place, caption.format(value), []) for place, value in enumerate(values)]
        return Chart(scale, self._axis, 100 / self._count, columns, line)

    def _parts(self, points: Sequence[Point]) -> list[list[Point]]:
        parts: list[list[Point]] = [[] for _ in range(self._count)]
        for point in points:
            if 0 <= (place := (point.time - self.since) // self.step) < self._count:
                parts[place].append(point)
        return parts

    def _column(self, place: int, text: str, parts: list[tuple[str, float, float]]) -> Column:
        ago = (self._count - 1 - place) * self.step
        return Column(round(100 * place / self._count, 2), f"{text}, {relative(self._now - ago, self._now)}", parts)

    @property
    def _axis(self) -> list[str]:
        return [f"{span(self._length)} ago", f"{span(self._length / 2)} ago", "now"]


def _round_up(most: int) -> int:
    """A round number whose half is whole."""
    unit: int = 10 ** int(math.log10(max(most, 1)))
    tops = (unit * tenths // 10 for tenths in (10, 12, 16, 20, 30, 40, 50, 60, 80, 100))
    return next(top for top in tops if top >= max(most, 2) and top % 2 == 0)
