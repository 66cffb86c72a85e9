"""Wakes a worker that waits on its broker when the store has a job for it."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress

from ..core.errors import LaterError
from ..jobs.takings import ready_topic
from ..storage.base import LONGEST_SLEEP, waiting_up_to
from ..storage.forks import forks
from .runtime import WorkerRuntime
from .taking import Taker

log = logging.getLogger("later")


class Alarm:
    """Calls ``wake``, on a thread of its own, at the time that is set and whenever the store notifies it."""

    def __init__(self, runtime: WorkerRuntime, taker: Taker, wake: Callable[[], None]) -> None:
        self._runtime, self._host, self._taker, self._wake = runtime, runtime.host, taker, wake
        self._changed = threading.Condition()
        self._time = float("inf")
        self._stopped = False
        self._listening = threading.Thread(target=self._listen, name="later-listener", daemon=True)
        self._listening.start()
        threading.Thread(target=self._keep_time, name="later-alarm", daemon=True).start()

    def set(self, seconds: float) -> None:
        """An earlier time that is set already stands."""
        if (when := time.monotonic() + seconds) < self._time:
            with self._changed:
                self._time = min(self._time, when)
                self._changed.notify()

    def stop(self) -> None:
        self._stopped = True
        self.set(0)
        with suppress(LaterError), waiting_up_to(0):
            self._runtime.store.notify(ready_topic(self._host.broker))
            self._listening.join(LONGEST_SLEEP)

    def _keep_time(self) -> None:
        while True:
            with self._changed:
                while (left := self._time - time.monotonic()) > 0 and not self._stopped:
                    self._changed.wait(min(left, 60))
                self._time = float("inf")
            if self._stopped:
                return
            try:
                self._wake()
            except Exception:
                log.exception("the worker could not be woken")

    def _listen(self) -> None:
        while not self._stopped:
            if self._host.standing_by:
                time.sleep(LONGEST_SLEEP)
                continue
            try:
                with forks.held_off(), waiting_up_to(0):
                    store = self._runtime.store
                    listener = store.listen(ready_topic(self._host.broker))
                with closing(listener):
                    notified = True  # while it was not listening
                    while not self._stopped and store is self._runtime.store:
                        if notified:
                            self._taker.notify()
                            self.set(0)
                        notified = listener.wait(LONGEST_SLEEP)
            except Exception as error:  # the pump reports an outage, and the worker looks each second anyway
                log.debug("not listening to the store: %r", error)
                time.sleep(LONGEST_SLEEP)
