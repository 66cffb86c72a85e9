"""The store's counters, added up from the series of ``jobs/engine/tally.py``."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

from ..core.messages import ENDED
from ..jobs.engine.tally import BOUNDS
from ..jobs.index import room_names

OTHER = "(other)"
"""Stands for the names that came after a limit on their number was reached."""


@dataclass
class Spread:
    """Lengths of time, in milliseconds."""

    buckets: Counter[int] = field(default_factory=Counter)
    """How many were at most each of ``BOUNDS``."""
    count: int = 0
    total: int = 0

    def add(self, bound: int, count: int, total: int) -> None:
        self.buckets.update({each: count for each in BOUNDS if bound <= each})
        self.count, self.total = self.count + count, self.total + total


@dataclass
class Counters:
    """Since the store was made. Tasks count attempts; rooms also count the turns of callers that are no job."""

    started: Counter[str] = field(default_factory=Counter)
    put_back: Counter[str] = field(default_factory=Counter)
    """Attempts after which the job went on: to a retry, a wait that its provider asked for, or another worker."""
    ended: Counter[tuple[str, str]] = field(default_factory=Counter)
    """By task and state."""
    waited: dict[str, Spread] = field(default_factory=lambda: defaultdict(Spread))
    ran: dict[str, Spread] = field(default_factory=lambda: defaultdict(Spread))
    room_starts: Counter[str] = field(default_factory=Counter)
    refusals: Counter[str] = field(default_factory=Counter)
    room_waited: dict[str, Spread] = field(default_factory=lambda: defaultdict(Spread))
    room_ended: Counter[tuple[str, str]] = field(default_factory=Counter)
    queue_starts: Counter[str] = field(default_factory=Counter)
    queue_ended: Counter[tuple[str, str]] = field(default_factory=Counter)

    @classmethod
    def of(cls, series: Mapping[str, tuple[int, int]]) -> Counters:
        counters = cls()
        for name, (count, total) in series.items():
            event, bound, rooms, queue, task = name.split("\n", 4)
            for room in room_names(rooms):
                counters._add_to_room(room, event, bound, count, total)
            if event not in ("passed", "refused"):
                counters._add_to_task(task or OTHER, queue or OTHER, event, bound, count, total)
        return counters

    def _add_to_room(self, room: str, event: str, bound: str, count: int, total: int) -> None:
        if event in ("started", "passed"):
            self.room_starts[room] += count
            self.room_waited[room].add(int(bound or 0), count, total)
        elif event == "refused":
            self.refusals[room] += count
        elif event in ENDED:
            self.room_ended[room, event] += count

    def _add_to_task(self, task: str, queue: str, event: str, bound: str, count: int, total: int) -> None:
        if bound:
            (self.waited if event == "started" else self.ran)[task].add(int(bound), count, total)
        if event == "started":
            self.started[task] += count
            self.queue_starts[queue] += count
        elif event == "put_back":
            self.put_back[task] += count
        elif event in ENDED:
            self.ended[task, event] += count
            self.queue_ended[queue, event] += count
