"""The fixture's clock, which is freezegun's or time-machine's while a test uses one of those."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import NamedTuple

_EPOCH = datetime(1970, 1, 1)
_MILLISECOND = timedelta(milliseconds=1)


class _Frozen(NamedTuple):
    since_epoch: timedelta
    shift: Callable[[timedelta], object]

    @property
    def now(self) -> int:
        """Rounded up, so that a time which the test has just read is not in the future."""
        return -(-self.since_epoch // _MILLISECOND)


def _frozen() -> _Frozen | None:
    """The innermost freeze. Neither library has a public way to reach one that other code began."""
    if factories := getattr(sys.modules.get("freezegun.api"), "freeze_factories", None):
        factory = factories[-1]
        # Asking one with auto_tick_seconds would move it.
        moment = factory.time_to_freeze if hasattr(factory, "step_width") else factory()
        return _Frozen(moment - _EPOCH, lambda delta: factory.move_to(moment + delta))
    machine = sys.modules.get("time_machine")
    if travellers := getattr(machine, "traveller_stack", None) or getattr(machine, "coordinates_stack", None):
        return _Frozen(timedelta(microseconds=(time.time_ns() + 500) // 1_000), travellers[-1].shift)
    return None


class Clock:
    """In milliseconds. With nothing frozen it starts at the real time, and moves only when it is set."""

    def __init__(self) -> None:
        self._own: int | None = None
        self._held: int | None = None

    def __call__(self) -> int:
        if self._held is not None:
            return self._held
        if frozen := _frozen():
            return frozen.now
        if self._own is None:
            self._own = int(time.time()) * 1_000
        return self._own

    def set(self, moment: int) -> None:
        self._move(moment, lambda frozen: moment * _MILLISECOND - frozen.since_epoch)

    def advance_to(self, moment: int) -> None:
        """Unlike ``set``, keeps a frozen clock's microseconds, and what it has gained while this one was held."""
        self._move(moment, lambda _: (moment - self()) * _MILLISECOND)

    @contextmanager
    def held(self) -> Iterator[None]:
        """Stop it between moves, so that each job runs at its exact time though the frozen clock may tick."""
        outermost, self._held = self._held is None, self()
        try:
            yield
        finally:
            if outermost:
                self._held = None

    def _move(self, moment: int, distance: Callable[[_Frozen], timedelta]) -> None:
        if frozen := _frozen():
            frozen.shift(distance(frozen))
        else:
            self._own = moment
        if self._held is not None:
            self._held = moment


def without_ties(read: Callable[[], int]) -> Callable[[], int]:
    """A clock that still tells which of two things came first while the time is frozen."""
    last, ties = 0, 0

    def untied() -> int:
        nonlocal last, ties
        now = read()
        last, ties = now, ties + 1 if now == last else 0
        return now + ties

    return untied
