"""The main process of ``later run``. It runs no job, so nothing that a job does can keep it from its work."""

from __future__ import annotations

import logging
import os
import signal
import socket
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from multiprocessing import current_process
from multiprocessing.connection import Pipe, wait

from ..core.errors import StoreUnavailable
from ..jobs.leases import leases
from ..jobs.renewing import Lease
from ..jobs.store import job_store
from ..jobs.takings import ready_topic
from ..rooms.task_rooms import TaskRooms, rooms_of
from ..runtime.outages import store_link
from ..runtime.preloading import preload
from ..runtime.pump import Pump
from ..runtime.taking import EVERY_QUEUE
from ..storage.base import LONGEST_SLEEP
from ..storage.current import current_store
from .child import STOP_SIGNALS
from .children import Supervised
from .functions import find
from .host import adapter, host

log = logging.getLogger("later.worker")

_WATCH = 0.2
_HURRY = 0.02
_PAUSE_AFTER_FAULT = 1.0
_MOST_IDLE_SLEEP = 5.0


class Supervisor:
    def __init__(self, concurrency: int, queues: Sequence[str] = (), *, burst: bool = False) -> None:
        """With no ``queues`` it serves them all."""
        self._concurrency, self._queues, self._burst = concurrency, queues, burst
        self._rooms: dict[str, TaskRooms] = {}
        name = f"{socket.gethostname()}:{os.getpid()}"
        self._pump = Pump(host, name, lambda: queues or [EVERY_QUEUE], lambda: self._rooms.copy().values())
        self._children: dict[int, Supervised] = {}
        self._limited_in, self._limited_out = Pipe(duplex=False)
        self._signals = 0
        self._stopping = False
        self._no_fork_before = 0.0
        self._last_call: tuple[float, float] | None = None

    def run(self) -> None:
        """Work until told to stop or, in a burst, until nothing is left that can run now."""
        current_process().name = "worker"
        before = {number: signal.signal(number, self._count_signal) for number in STOP_SIGNALS}
        for task in adapter.limited.copy():
            self._learn(task)
        preload(current_store(host))
        self._pump.start()
        leases.add_source(self._leases)  # a child cannot renew its own while its job holds the interpreter
        try:
            queues = f"the queues {', '.join(self._queues)}" if self._queues else "every queue"
            log.info("ready: %d job(s) at a time, from %s", self._concurrency, queues)
            while self._children or not self._stopping:
                self._turn()
        finally:
            self._kill_all()
            self._pump.stop()
            store_link(self._pump.store).flush_before_exit()
            for number, handler in before.items():
                signal.signal(number, handler)
        log.info("stopped")

    def _count_signal(self, *_: object) -> None:
        self._signals += 1

    def _turn(self) -> None:
        if self._signals and not self._stopping:
            log.info("stopping when the running jobs have finished; a second signal hands them back")
            self._stopping = True
        if self._signals > 1:
            self._kill_all()
        for child in self._children.values():
            if self._stopping:
                child.slot.stop = True
            if child.overdue:
                child.kill()
        self._bury()
        while self._limited_in.poll():
            self._learn(self._limited_in.recv_bytes().decode())
        with suppress(StoreUnavailable):
            ask = store_link(self._pump.store).ask
            if self._burst and not self._stopping and ask(self._drained):
                self._stopping = True
                return
            if self._stopping:
                ask(self._notify)
        if not self._stopping:
            self._fill()
        if self._children or not self._stopping:
            sentinels = [child.process.sentinel for child in self._children.values()]
            wait(sentinels, _HURRY if self._burst else _WATCH)

    def _fill(self) -> None:
        # Notifications wake them. They also look about once a second, in case one is missed.
        idle_sleep = min(LONGEST_SLEEP * self._concurrency, _MOST_IDLE_SLEEP)
        for number in range(1, self._concurrency + 1):
            if number not in self._children and time.monotonic() >= self._no_fork_before:
                try:
                    self._children[number] = Supervised(f"child-{number}", self._queues, idle_sleep, self._limited_out)
                except OSError as error:
                    log.error("cannot start a child: %s", error)
                    self._no_fork_before = time.monotonic() + _PAUSE_AFTER_FAULT

    def _kill_all(self) -> None:
        for child in self._children.values():
            child.slot.stop = True  # so that none takes what another hands back
        for child in self._children.values():
            if child.process.is_alive():
                child.kill()
        self._bury()

    def _bury(self) -> None:
        for number, child in list(self._children.items()):
            if not child.process.is_alive():
                for report in child.final_reports():
                    store_link(self._pump.store).tell(report)
                if child.faulty:
                    self._no_fork_before = time.monotonic() + _PAUSE_AFTER_FAULT
                self._children.pop(number).process.close()

    def _drained(self) -> bool:
        """True once every child has found nothing after a full tick, and none has had a job since before it."""
        slots = [child.slot for child in self._children.values()]
        if len(slots) < self._concurrency or not all(slot.idle for slot in slots):
            self._last_call = None
        elif self._last_call is None or any(slot.worked > self._last_call[0] for slot in slots):
            began, self._last_call = time.monotonic(), None
            abandoned = job_store(self._pump.store).abandoned(host.broker)
            if self._pump.tick() > 0 and not abandoned:
                self._last_call = began, time.monotonic()
                self._notify()
        elif all(slot.idle > self._last_call[1] for slot in slots):
            from ..rooms.known import parked_in  # which only a burst needs

            for room, count in parked_in(self._pump.store, self._rooms.values()).items():
                log.warning("%d job(s) stay parked in the waiting room %s, until a worker runs again", count, room)
            return True
        return False

    def _notify(self) -> None:
        self._pump.store.notify(ready_topic(host.broker))

    def _learn(self, task: str) -> None:
        """Have the pump declare a task's rooms."""
        try:
            self._rooms[task] = rooms_of(host, find(task), task)
        except Exception as error:  # its jobs, if it has any, fail for the same reason
            log.debug("%s cannot be imported: %r", task, error)

    def _leases(self) -> Iterator[Lease]:
        for child in self._children.copy().values():
            if job := child.slot.holding():
                yield self._pump.store, job.id, job.token
