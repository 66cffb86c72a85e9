"""Keeps forks away from work that a child must not inherit half done."""

from __future__ import annotations

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_LOOK_EVERY = 0.002
_LOOKS = 3
"""A thread that is found at one instruction so many times running is waiting for something outside the process."""


class _Forks:
    """Any number of threads may be inside ``kept_out``; a fork waits until all the others have left."""

    def __init__(self) -> None:
        self.before: list[Callable[[], None]] = []
        """Called when the process is quiet and about to fork."""
        self._reset()
        os.register_at_fork(before=self._quieten, after_in_parent=self._resume, after_in_child=self._reset)

    def _reset(self) -> None:
        self._changed = threading.Condition()
        self._inside: dict[int, int] = {}
        self._busy: set[int] = set()
        self._forking = 0

    def kept_out(self) -> _Forks:
        return self

    @contextmanager
    def held_off(self) -> Iterator[None]:
        """For work on a network. A fork waits while the thread runs or imports, and not while it waits for a reply.

        A running thread takes locks in passing, such as a cached property's, which a child would find held for ever.
        """
        me = threading.get_ident()
        if me in self._busy:
            yield
            return
        with self:
            self._busy.add(me)
        try:
            yield
        finally:
            self._busy.discard(me)

    # A thread marks itself and then looks for a fork, and a fork does the reverse, so one always sees the other.

    def __enter__(self) -> None:
        me = threading.get_ident()
        self._inside[me] = depth = self._inside.get(me, 0) + 1
        if self._forking and depth == 1:
            del self._inside[me]
            with self._changed:
                self._changed.notify_all()
                self._changed.wait_for(lambda: not self._forking or me in self._busy)
                self._inside[me] = 1

    def __exit__(self, *_: object) -> None:
        me = threading.get_ident()
        if (depth := self._inside.get(me, 1) - 1) > 0:
            self._inside[me] = depth
            return
        self._inside.pop(me, None)
        if self._forking:
            with self._changed:
                self._changed.notify_all()

    def _quieten(self) -> None:
        me = threading.get_ident()
        self._changed.acquire()
        self._forking += 1
        seen, looks = None, 0
        while True:
            self._changed.wait_for(lambda: self._inside.keys() <= {me})
            places = {thread: _place(thread) for thread in self._busy - {me}}
            seen, looks = places, looks + 1 if places == seen else 1
            if not places or looks >= _LOOKS:
                break
            until = time.monotonic() + _LOOK_EVERY
            while (left := until - time.monotonic()) > 0:
                self._changed.wait(left)
        for prepare in self.before:
            prepare()

    def _resume(self) -> None:
        self._forking -= 1
        self._changed.notify_all()
        self._changed.release()


def _place(thread: int) -> object:
    """Where a thread is. One that is importing is never in the same place twice, since it holds the module's lock."""
    top = frame = sys._current_frames().get(thread)
    while frame:
        if frame.f_code.co_filename == "<frozen importlib._bootstrap>":
            return object()
        frame = frame.f_back
    return top and (top.f_code, top.f_lasti)


forks = _Forks()
