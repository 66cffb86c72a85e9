"""Keeps forks away from work that a child must not inherit half done."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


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

    @contextmanager
    def kept_out(self) -> Iterator[None]:
        me = threading.get_ident()
        with self._changed:
            self._changed.wait_for(lambda: not self._forking or me in self._inside)
            self._inside[me] = self._inside.get(me, 0) + 1
        try:
            yield
        finally:
            with self._changed:
                if (depth := self._inside.pop(me, 1) - 1) > 0:
                    self._inside[me] = depth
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
