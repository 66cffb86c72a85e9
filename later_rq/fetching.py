"""Finds a worker's next job, in RQ's queues and in the store by turns."""

from __future__ import annotations

import copy
import logging
import time
from collections.abc import Callable, Sequence
from typing import Any

from rq.exceptions import DequeueTimeout

from later_plugins.core.calls import MAX_PRIORITY
from later_plugins.core.errors import ConfigurationError, StoreUnavailable
from later_plugins.runtime.alarm import Alarm
from later_plugins.runtime.outages import LOOK_EVERY, StoreLink
from later_plugins.runtime.runtime import WorkerRuntime
from later_plugins.runtime.taking import Taker
from later_plugins.storage.base import LONGEST_SLEEP

from .blocking import BlockingWait
from .gate import Gate
from .internals import is_stopping
from .record_ref import reading_refs

log = logging.getLogger("later")

Found = tuple[Any, Any]
"""A job and its queue."""

_SHORTEST_BLOCK = 0.005


class Fetcher:
    def __init__(self, runtime: WorkerRuntime, worker: Any, gate: Gate, publish_due: Callable[[], None]) -> None:
        """``publish_due`` is for a burst worker that has found nothing: it makes ready whatever is due."""
        self._runtime, self._worker, self._gate, self._publish_due = runtime, worker, gate, publish_due
        self._dequeue_any = worker.queue_class.dequeue_any
        self.taker = Taker(runtime)
        self.blocked = False
        """It has no job in hand, and may be stopped at once."""
        self.drained = False
        """A burst has found nothing more, in RQ or in the store."""
        self._wait = BlockingWait(worker.connection)
        self._alarm: Alarm | None = None
        self._served = 0
        self._next_take = 0.0

    def close(self) -> None:
        if self._alarm:
            self._alarm.stop()
        self._alarm = None
        self._wait.close()

    def next(self, queues: Sequence[Any], timeout: float | None, **options: Any) -> Found | None:
        """In place of RQ's ``dequeue_any``. Jobs that must wait are parked on the way, in this process."""
        end, asked_all, self.drained = time.monotonic() + (timeout or 0), False, False
        queues = [self._as_the_worker_reads(queue) for queue in queues]
        options["job_class"] = reading_refs(options["job_class"])
        while not is_stopping(self._worker):
            found = self._look(queues, options)
            if found is None and timeout is None:
                resting = self._gate.backoff.resting()
                self.drained = asked_all and not (resting or self._link.down)
                if self.drained or not self._call_last():
                    break
                time.sleep(max(resting.values(), default=0))
            elif found is None:
                if time.monotonic() >= end:
                    raise DequeueTimeout(timeout, [queue.key for queue in queues])
                found = self._block(queues, end, options)
            if isinstance(found, tuple):
                return found
            asked_all = found is None
        return None

    @property
    def _link(self) -> StoreLink:
        return self._runtime.link

    def _call_last(self) -> bool:
        """False if the store stays down for as long as a sender would wait."""
        try:
            self._publish_due()
        except StoreUnavailable as error:
            log.warning("%s; the jobs that need the store wait for the next worker", error)
            return False
        self.taker.notify()
        if self._link.down:
            time.sleep(LOOK_EVERY)
        return True

    def _as_the_worker_reads(self, queue: Any) -> Any:
        """RQ reads a job with the worker's serializer, which a queue that the worker was given may not have."""
        if queue.serializer is not self._worker.serializer:
            queue = copy.copy(queue)
            queue.serializer = self._worker.serializer
        return queue

    def _look(self, queues: Sequence[Any], options: dict[str, Any]) -> Found | bool | None:
        """True if there was something, though not a job to run, and ``None`` if there was nothing."""
        first, looked = queues[: self._served + 1], 0
        if self._store_wait(first) > 0:
            looked = len(first)
            if found := self._pop(queues, looked, options):
                return found
        if self._store_wait(queues) == 0 and (found := self._take(queues)):
            return found
        return self._pop(queues, len(queues), options) if looked < len(queues) else None

    def _store_wait(self, queues: Sequence[Any]) -> float:
        wait = max(self.taker.wait([queue.name for queue in queues]), self._next_take - time.monotonic())
        return wait or (LOOK_EVERY if self._link.down else 0)

    def _take(self, queues: Sequence[Any]) -> Found | bool | None:
        """From the queues that come before the first with a job in RQ, and from that one if it is the store's turn."""
        with self._worker.connection.pipeline(transaction=False) as pipeline:
            for queue in queues:
                pipeline.llen(queue.key)
            # The store starts jobs on a full Redis, but RQ could not run one. This write finds out.
            pipeline.hsetnx(self._worker.key, "state", "idle")
            *lengths, written = pipeline.execute(raise_on_error=False)
        if isinstance(written, Exception):
            self._next_take = time.monotonic() + LONGEST_SLEEP
            return None
        resting = self._gate.backoff.resting()
        busy = (number for number, length in enumerate(lengths) if length and queues[number].name not in resting)
        empty = next(busy, len(queues))
        chosen = queues[: empty + bool(self.taker.turns_owed)]
        if self._store_wait(chosen) > 0:
            return None
        names = [queue.name for queue in chosen]
        idle = [name for name, length in zip(names[:empty], lengths, strict=False) if not length]
        try:
            taken = self._link.ask(
                lambda: self.taker.take(names, ordered=True, idle=idle, lowest_priority=-MAX_PRIORITY)
            )
        except (StoreUnavailable, ConfigurationError):  # the pump reports it
            self.taker.give_up()
            self._next_take = time.monotonic() + LONGEST_SLEEP
            return None
        if (found := self._gate.receive(taken, dict(zip(names, chosen, strict=True)))) is not None:
            return found
        return True if taken or self.taker.store_wait == 0 else None

    def _pop(
        self, queues: Sequence[Any], count: int, options: dict[str, Any], timeout: float | None = None
    ) -> Found | bool | None:
        """From the first ``count`` queues."""
        resting = self._gate.backoff.resting()
        chosen = [queue for queue in queues[:count] if queue.name not in resting]
        if not chosen:
            time.sleep(min(timeout or 0, LOOK_EVERY))
            return None
        if (
            len(chosen) == 1 < len(queues)
        ):  # from a single queue RQ moves jobs to a list that this worker would not empty
            chosen *= 2
        try:
            found = self._dequeue_any(chosen, timeout, **options)
        finally:
            self.blocked = False
        if found is None:
            return None
        job, self._served = found[0], [queue.name for queue in queues].index(found[1].name)
        job.connection, queue = self._worker.connection, queues[self._served]
        runs = self._gate.admit(job, queue)
        self.taker.note_brokers_turn()
        if runs:
            self._gate.backoff.note_served(queue.name)
        return (job, queue) if runs else True

    def _block(self, queues: Sequence[Any], end: float, options: dict[str, Any]) -> Found | bool | None:
        self._alarm = self._alarm or Alarm(self._runtime, self.taker, self._wait.end)
        self.blocked = True
        try:
            with self._wait.client() as client:
                wait = min(self._store_wait(queues), end - time.monotonic(), *self._gate.backoff.resting().values())
                if wait < _SHORTEST_BLOCK or is_stopping(self._worker):
                    time.sleep(min(max(wait, 0), _SHORTEST_BLOCK))
                    return None
                self._alarm.set(wait)  # Redis's own timeout may be a tenth of a second late
                return self._pop(queues, len(queues), options | {"connection": client}, wait)
        except DequeueTimeout:
            return None
        finally:
            self.blocked = False
