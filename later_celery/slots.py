"""The places in a worker's pool, and the job that has each."""

from __future__ import annotations

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from later_plugins.core.messages import Outcome
from later_plugins.jobs.attempts import Completion
from later_plugins.jobs.leases import leases
from later_plugins.jobs.renewing import Lease
from later_plugins.runtime.announcing import unseen_failure
from later_plugins.runtime.attempt import completion_of
from later_plugins.runtime.runtime import WorkerRuntime
from later_plugins.storage.base import LONGEST_SLEEP

from .internals import worker_state as state
from .tracking import KEY, Tracking, time_limits_of

log = logging.getLogger("later")

Deliver = Callable[[Callable[..., None]], object]
"""Hands a message to Celery's strategy, with a function to stand for its acknowledgement and rejection."""

_REPORTS = ("on_success", "on_failure", "on_timeout")


@dataclass
class _Slot:
    tracking: Tracking | None
    request: Any = None
    """``None`` until Celery's strategy lets it go, which its own ``rate_limit`` may put off."""
    lease: Lease | None = None


class Slots:
    def __init__(self, consumer: Any, runtime: WorkerRuntime, on_free: Callable[[bool, bool], None]) -> None:
        """``on_free`` is told whether the job had come from the broker, and whether the pool has sent its result."""
        self._consumer, self._runtime, self._on_free = consumer, runtime, on_free
        self._to_pool = consumer.on_task_request
        self._taken: dict[object, _Slot] = {}
        self._paced: set[object] = set()
        """The keys of the started jobs that Celery's own ``rate_limit`` holds. They leave their slots to others."""
        self._next_tidy = 0.0

    @property
    def free(self) -> int:
        return self._size - len(self._taken) + len(self._paced)

    @property
    def free_for_store(self) -> int:
        """A whole backlog must not be started only to wait for a ``rate_limit``."""
        return min(self.free, self._size - len(self._paced)) if self._paced else self.free

    @property
    def _size(self) -> int:
        """An autoscaler grows the pool for the requests that it sees, so its greatest size counts."""
        scaler = getattr(self._consumer.controller, "autoscaler", None)
        pool = self._consumer.pool  # gevent's counts only the greenlets that are busy
        size = pool.limit if getattr(pool, "is_green", False) else pool.num_processes
        return int(scaler.max_concurrency if scaler else size)

    def run_started(self, tracking: Tracking, deliver: Deliver) -> None:
        """Run a job that the store has started, and that no broker holds any more."""
        slot = self._occupy(tracking.token, tracking)

        def settled(*_: object) -> None:
            if slot.request is None and self._release(tracking.token):  # Celery has discarded it
                self._runtime.report(
                    completion_of(tracking.ticket, tracking.token, Outcome("cancelled"), unstarted=True)
                )
                self._on_free(False, False)

        try:
            deliver(settled)
        except Exception as error:
            if slot.request is not None:  # a solo pool has run it, and this is Celery's own
                raise
            log.exception("Celery could not take job %s", tracking.ticket.id)
            self._release(tracking.token)
            self._runtime.report(unseen_failure(tracking.ticket, tracking.token, Outcome.failed(error), unstarted=True))
        if slot.request is None and tracking.token in self._taken:
            self._paced.add(tracking.token)
            if slot.request is not None:  # the timer's thread has let it go meanwhile
                self._paced.discard(tracking.token)

    def run(self, request: Any) -> None:
        tracking = Tracking.of(request)
        key = tracking.token if tracking else request
        from_broker = key not in self._taken
        (self._occupy(key, tracking) if from_broker else self._taken[key]).request = request
        self._paced.discard(key)
        if tracking:
            request.request_dict[KEY] = tracking
            tracking.time_limits = time_limits_of(request, self._consumer.pool)

        # On the object, since Celery's last subclass does not call the ``on_success`` of its bases.
        for name in _REPORTS:
            setattr(request, name, partial(self._report_end, getattr(request, name), name, key, from_broker))
        try:
            self._to_pool(request)
        finally:
            if request not in state.reserved_requests:  # it was revoked, or a solo pool has run it
                self._release(key)

    def tidy(self) -> None:
        """Free the slots of requests that Celery has dropped without a word, as it does when it reconnects."""
        if time.monotonic() >= self._next_tidy:
            self._next_tidy = time.monotonic() + LONGEST_SLEEP
            self._give_back(lambda slot: slot.request is not None and slot.request not in state.reserved_requests)

    def give_back_undelivered(self) -> None:
        self._give_back(lambda slot: slot.request is None)

    def give_back_unbegun(self) -> None:
        """Once the pool has stopped."""
        self._give_back(lambda slot: not (slot.request and slot.request.time_start))

    def _report_end(self, method: Any, name: str, key: object, from_broker: bool, *args: Any, **kwargs: Any) -> Any:
        try:
            return method(*args, **kwargs)
        finally:
            soft = name == "on_timeout" and (args[0] if args else kwargs["soft"])
            if not soft and self._release(key):
                self._on_free(from_broker, name == "on_success")

    def _occupy(self, key: object, tracking: Tracking | None) -> _Slot:
        """The lease is held from here, since the job may wait to begin, and a child may be too busy to renew it."""
        slot = self._taken[key] = _Slot(tracking)
        if tracking:
            slot.lease = self._runtime.store, tracking.ticket.id, tracking.token
            leases.hold(slot.lease)
        return slot

    def _release(self, key: object) -> bool:
        slot = self._taken.pop(key, None)
        if slot is None:
            return False
        self._paced.discard(key)
        if slot.lease:
            leases.drop(slot.lease)
        for name in _REPORTS if slot.request else ():
            delattr(slot.request, name)  # they refer to it, and would leave it to the garbage collector
        return True

    def _give_back(self, chosen: Callable[[_Slot], bool]) -> None:
        for key, slot in self._taken.copy().items():
            gone = chosen(slot) and self._release(key)
            if gone and slot.tracking and not (slot.request and slot.request.time_start):
                self._runtime.report(Completion.unbegun(slot.tracking.ticket.id, slot.tracking.token))
