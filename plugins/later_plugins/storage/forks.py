"""Keeps forks away from work that a child must not inherit half done."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable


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
        self._forking = 0

    def kept_out(self) -> _Forks:
        return self

    # A thread marks itself and then looks for a fork, and a fork does the reverse, so one always sees the other.

    def __enter__(self) -> None:
        me = threading.get_ident()
        self._inside[me] = depth = self._inside.get(me, 0) + 1
        if self._forking and depth == 1:
            del self._inside[me]
            with self._changed:
                self._changed.notify_all()
                self._changed.wait_for(lambda: not self._forking)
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
        self._changed.wait_for(lambda: self._inside.keys() <= {me})
        for prepare in self.before:
            prepare()

    def _resume(self) -> None:
        self._forking -= 1
        self._changed.notify_all()
        self._changed.release()


forks = _Forks()
