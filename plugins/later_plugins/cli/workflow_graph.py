"""Draws a run's graph as rails, one line a step."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

_MOST_RAILS = 12


def rails(after: Mapping[str, Sequence[str]]) -> list[str] | None:
    """A drawing for each step, parents first, or ``None`` if the graph is too wide to draw."""
    lines = []
    for line in _lines(after):
        if len(line) > 2 * _MOST_RAILS:
            return None
        lines.append(line)
    return lines


def _lines(after: Mapping[str, Sequence[str]]) -> Iterator[str]:
    """A step's rail runs down from its dot to its last child, and each child branches off it."""
    last_child = {parent: name for name, parents in after.items() for parent in parents}
    lanes: list[str | None] = []
    for name, parents in after.items():
        joined = [lanes.index(parent) for parent in parents]
        ending = [lane for lane in joined if last_child[str(lanes[lane])] == name]
        own = min(ending, default=lanes.index(None) if None in lanes else len(lanes))
        lanes += [None] * (own + 1 - len(lanes))
        left, right = min([own, *joined]), max([own, *joined])
        line = ""
        for lane, holder in enumerate(lanes):
            side = 0 if lane == left else 2 if lane == right else 1
            if lane == own:
                line += "●"
            elif lane in joined:
                line += ("╰┴╯" if lane in ending else "├┼┤")[side]
            else:
                line += "│" if holder else "─" if left < lane < right else " "
            line += "─" if left <= lane < right else " "
        for lane in ending:
            lanes[lane] = None
        lanes[own] = name if name in last_child else None
        yield line.rstrip()
