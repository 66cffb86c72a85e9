"""Lays out a workflow's steps in columns, parents to the left of their children. Lengths are in pixels."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from statistics import fmean

from ..api import StepStatus

WIDTH, HEIGHT = 156, 50
_COLUMN_GAP, _ROW_GAP, _LANE_HEIGHT, _MARGIN = 44, 14, 4, 4
_MOST_ROWS = 10
_MOST_LINES = 4_000
_URGENCY = ("failed", "expired", "running", "waiting", "awaiting", "queued")


@dataclass(eq=False)
class Box:
    """A step, or those of a column that did not fit. One with no name only keeps a lane free for a long line."""

    name: str = ""
    state: str = ""
    job_id: str | None = None
    folded: Counter[str] = field(default_factory=Counter)
    parents: list[Box] = field(default_factory=list)
    column: int = 0
    y: float = 0

    @property
    def x(self) -> int:
        return _MARGIN + self.column * (WIDTH + _COLUMN_GAP)

    @property
    def height(self) -> int:
        return HEIGHT if self.name else _LANE_HEIGHT

    @property
    def middle(self) -> float:
        return self.y + self.height / 2


@dataclass(frozen=True)
class Drawing:
    width: int
    height: float
    boxes: list[Box]
    lines: str
    """An SVG path."""


def draw(steps: Mapping[str, StepStatus]) -> Drawing | None:
    """``steps`` has parents first. ``None`` if it has too many lines to be read."""
    columns, box_of = _boxes(steps)
    links = dict.fromkeys((box_of[parent], box_of[name]) for name, step in steps.items() for parent in step.after)
    if sum(child.column - parent.column for parent, child in links) > _MOST_LINES:
        return None
    lanes: dict[tuple[Box, int], Box] = {}
    for parent, child in links:
        last = parent
        for column in range(parent.column + 1, child.column):
            if (parent, column) not in lanes:
                columns[column].append(lanes.setdefault((parent, column), Box(parents=[last], column=column)))
            last = lanes[parent, column]
        child.parents.append(last)
    height = max(map(_height, columns), default=0) + 2 * _MARGIN
    for boxes in columns:
        _stack(boxes, height)
    every = [box for boxes in columns for box in boxes]
    width = len(columns) * (WIDTH + _COLUMN_GAP) - _COLUMN_GAP + 2 * _MARGIN
    return Drawing(width, height, [box for box in every if box.name], "".join(map(_lines_into, every)))


def _boxes(steps: Mapping[str, StepStatus]) -> tuple[list[list[Box]], dict[str, Box]]:
    box_of: dict[str, Box] = {}
    columns: list[list[Box]] = []
    for name, step in steps.items():
        column = max((box_of[parent].column + 1 for parent in step.after), default=0)
        if column == len(columns):
            columns.append([])
        columns[column].append(box_of.setdefault(name, Box(name, step.state, step.job_id, column=column)))
    for column, boxes in enumerate(columns):
        if len(boxes) > _MOST_ROWS:
            boxes.sort(key=lambda box: _URGENCY.index(box.state) if box.state in _URGENCY else len(_URGENCY))
            rest = boxes[_MOST_ROWS - 1 :]
            fold = Box(f"{len(rest):,} more", folded=Counter(box.state for box in rest), column=column)
            box_of |= {box.name: fold for box in rest}
            boxes[_MOST_ROWS - 1 :] = [fold]
    return columns, box_of


def _height(boxes: list[Box]) -> int:
    return sum(box.height + _ROW_GAP for box in boxes) - _ROW_GAP


def _stack(boxes: list[Box], height: float) -> None:
    """Each is put level with its parents as far as the others allow, which uncrosses most lines."""
    level = {box: fmean(parent.middle for parent in box.parents) if box.parents else height / 2 for box in boxes}
    boxes.sort(key=level.__getitem__)
    y = 0.0
    for box in boxes:
        box.y, y = y, y + box.height + _ROW_GAP
    shift = fmean(level[box] - box.middle for box in boxes)
    shift = round(min(max(shift, _MARGIN), height - _MARGIN - _height(boxes)))
    for box in boxes:
        box.y += shift


def _lines_into(box: Box) -> str:
    bend, end = box.x - _COLUMN_GAP // 2, f"{box.x} {box.middle:g}" + ("" if box.name else f"h{WIDTH}")
    return "".join(
        f"M{parent.x + WIDTH} {parent.middle:g}C{bend} {parent.middle:g} {bend} {box.middle:g} {end}"
        for parent in box.parents
    )
