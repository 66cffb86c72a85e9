"""Whether a store is down, so that a process which has found it so stops asking until it is back."""

from __future__ import annotations

import logging
import os
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from ..core.errors import LaterError, StoreUnavailable
from .base import Store, waiting_up_to
from .forks import forks

T = TypeVar("T")
log = logging.getLogger("later")

LOOK_EVERY = 0.25
"""The seconds between looks at a store that is down."""
_REPEAT_AFTER = 30.0


class Watch:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._looking = threading.Lock()
        self._quiet_until = 0.0
        self._put_off: deque[Callable[[], object]] = deque()
        self.when_back: Callable[[], None] = lambda: None

    @property
    def down(self) -> bool:
        """A step has failed, and the store has not answered since. A silent one would hold up whoever asked."""
        return self._looking.locked()

    def ask(self, step: Callable[[], T]) -> T:
        """Try a step once, unless the store is down."""
        if self.down:
            raise StoreUnavailable(f"the store {self._store.location} is unavailable")
        try:
            with waiting_up_to(0):
                return step()
        except StoreUnavailable as error:
            self.note_failure(error)
            raise

    def ask_or_put_off(self, step: Callable[[], object]) -> None:
        """For a step that is safe to repeat, and to lose. It is tried once more when the store is back."""
        try:
            self.ask(step)
        except StoreUnavailable:
            self._put_off.append(step)
            self.mark_down()

    def note_failure(self, error: Exception) -> None:
        if time.monotonic() >= self._quiet_until:
            self._quiet_until = time.monotonic() + _REPEAT_AFTER
            trace = None if isinstance(error, LaterError) else error
            log.error("%s; the jobs that need the store wait for it", error, exc_info=trace)
        self.mark_down()

    def mark_down(self) -> None:
        """Take the store to be down until it next answers."""
        if self._looking.acquire(blocking=False):
            threading.Thread(target=self._await_answer, name="later-outage", daemon=True).start()

    def _await_answer(self) -> None:
        try:
            while True:
                time.sleep(LOOK_EVERY)
                with suppress(Exception), forks.held_off(), waiting_up_to(0):
                    self._store.identify()
                    break
            self.when_back()
            while self._put_off:
                with suppress(StoreUnavailable), forks.held_off(), waiting_up_to(0):
                    self._put_off.popleft()()
        finally:
            self._looking.release()
        if self._put_off:  # it came after the last look
            self.mark_down()


def watch(store: Store) -> Watch:
    """A forked process starts afresh, since its parent's thread is not there."""
    found = store.part(redis=_by_process, sqlite=_by_process)
    return found.get(pid := os.getpid()) or found.setdefault(pid, Watch(store))


def _by_process(_: Store) -> dict[int, Watch]:
    return {}
