"""Gives out a worker's free slots, in turn, to its broker's messages and to the jobs that wait in the store."""

from __future__ import annotations

import logging
import os
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from celery.concurrency.prefork import TaskPool as Prefork

from later_plugins.core.errors import ConfigurationError, StoreUnavailable
from later_plugins.core.ids import nonce
from later_plugins.jobs.attempts import Completion
from later_plugins.jobs.leases import leases
from later_plugins.runtime.alarm import Alarm
from later_plugins.runtime.arrival import start_published
from later_plugins.runtime.outages import LOOK_EVERY, StoreLink
from later_plugins.runtime.runtime import WorkerRuntime
from later_plugins.runtime.taking import Taker
from later_plugins.storage.base import LONGEST_SLEEP, waiting_up_to

from .envelope import lowest_rank
from .held_messages import HeldMessages, Step, Waiting
from .internals import worker_state as state
from .slots import Slots
from .taken_jobs import TakenJobs
from .tracking import Tracking

log = logging.getLogger("later")

_BROKERS_MOMENT = 0.003
"""For how many seconds a slot is kept on the broker's turn, for its next message to come."""
_MOST_TURNS_LENT = 8
_QUIET = 1.0
"""After so many seconds without a message or the end of one, the broker is taken to have none."""


class Dispatcher:
    """Stands between Celery's strategies and its pool, and holds prefetched requests until a slot is free.

    It works on Celery's event loop or, where there is none, on its alarm's thread.
    """

    def __init__(self, consumer: Any, runtime: WorkerRuntime) -> None:
        self._consumer, self._runtime = consumer, runtime
        self.slots = Slots(consumer, runtime, self._slot_is_free)
        self.stored = TakenJobs(consumer, runtime)
        consumer.on_task_request, consumer.later_dispatcher = self._submit, self
        self._green = bool(getattr(consumer.pool, "is_green", False))
        self._taker = Taker(self._runtime)
        self._lock = threading.RLock()
        self._filling = self._stopped = False
        self._prefetched: deque[Any] = deque()
        self._prefetched_moved = threading.Event()
        self.held = HeldMessages(consumer, runtime)
        self._brokers_turn_ends: float | None = 0.0
        self._broker_was_asked = True
        """For its next message, since its last job began. An event loop asks only as it polls."""
        self._last_brokers_job = float("-inf")
        self._turns_lent = 0
        """How many of its turns the store has used because the broker's next message was late."""
        self._last_message = time.monotonic()
        self._store_is_empty_until = 0.0
        self._priorities: dict[int | None, float] = {}
        self._lowest: tuple[frozenset[int | None], int | None] = frozenset(), None
        self._results_come_on_loop = bool(consumer.hub) and isinstance(consumer.pool, Prefork)
        self._fills_soon = False
        self._alarm: Alarm | None = None
        self._pipe: tuple[int, int] | None = None

    def start(self) -> None:
        self._stopped, self._last_message = False, time.monotonic()
        if not isinstance(self._consumer.pool, Prefork):
            leases.use_lease_process()
        if self._consumer.hub and self._pipe is None:
            self._pipe = os.pipe()
            for end in self._pipe:
                os.set_blocking(end, False)
        self._alarm = Alarm(self._runtime, self._taker, self._wake if self._pipe else self._fill)

    def register_with_event_loop(self, hub: Any) -> None:
        if self._pipe:
            hub.add_reader(self._pipe[0], self._woken, self._pipe[0])
            hub.on_tick.add(self._note_poll)

    def stop(self) -> None:
        """The messages that it holds were never acknowledged, and go back with the connection."""
        self._stopped, alarm, self._alarm = True, self._alarm, None
        self._prefetched.clear()
        self.held.clear()
        self._prefetched_moved.set()
        if alarm:
            alarm.stop()

    def shut_down(self) -> None:
        """Once the pool has stopped."""
        self.stop()
        self.slots.give_back_unbegun()
        self._link.flush_before_exit()
        leases.stop_lease_process()

    @property
    def has_free_slot(self) -> bool:
        return self._working and not self._prefetched and self.slots.free_for_store > 0

    def ask_store(self, waiting: Waiting) -> None:
        """Make a message's step now or, in order, when the store is back. Other messages flow past it meanwhile."""
        with self._lock:
            if self._link.down or self.held.first or not self._try_message(waiting):
                self.held.add(waiting)
                self._sleep()

    def note_message(self, priority: int | None) -> None:
        self._last_message = self._priorities[priority] = time.monotonic()

    @property
    def _link(self) -> StoreLink:
        return self._runtime.link

    @property
    def _working(self) -> bool:
        """Celery's two flags hold an exit status, which may be zero."""
        stop, terminate = state.should_stop, state.should_terminate
        return not self._stopped and (stop is None or stop is False) and (terminate is None or terminate is False)

    def _submit(self, request: Any) -> None:
        """In place of Celery's ``on_task_request``."""
        tracking = Tracking.of(request)
        if tracking and (tracking.start or tracking.aborted):
            self.slots.run(request)
            return
        if not tracking and self._is_brokers_alone() and (self._green or self.slots.free > 0):
            self._run_brokers(request)
            return
        self._prefetched.append(request)
        if self._green or self.slots.free > 0:
            self._fill()
        while self._green and self._prefetched and self._working:  # a full green pool holds up its consumer too
            self._prefetched_moved.wait(LONGEST_SLEEP)
            self._prefetched_moved.clear()

    def _slot_is_free(self, from_broker: bool, has_result: bool) -> None:
        """Called wherever the pool reports. A greenlet reports from inside its slot, which is not yet free."""
        if from_broker:
            self._last_message = time.monotonic()
        if self._is_brokers_alone():
            return
        if self._green or not self._lock.acquire(blocking=False):
            self._wake()
            return
        try:
            store_is_ready = self._store_wait() == 0
            if self._filling or not (self._working and (self._prefetched or store_is_ready)):
                return
            plain = self._prefetched and not Tracking.of(self._prefetched[0])
            if plain and self.slots.free > 0 and not (store_is_ready and self._taker.turns_owed):
                self._start_prefetched()
            elif not (has_result and self._results_come_on_loop):
                self._wake()
            elif not self._fills_soon:  # after the other results that have come, and before the loop polls again
                self._fills_soon = True
                self._consumer.hub.call_soon(self._fill)
        finally:
            self._lock.release()

    def _is_brokers_alone(self) -> bool:
        """Whether nothing waits for a slot, here or in the store. The alarm tells when that ends."""
        return not self._prefetched and time.monotonic() < self._store_is_empty_until

    def _wake(self) -> None:
        if self._pipe:
            with suppress(BlockingIOError):
                os.write(self._pipe[1], b".")
        elif alarm := self._alarm:
            alarm.set(0)

    def _woken(self, pipe: int) -> None:
        with suppress(BlockingIOError):
            os.read(pipe, 65_536)
        self._consumer.hub.call_soon(self._fill)  # after any message that came while a solo pool ran a job

    def _note_poll(self) -> None:
        self._broker_was_asked = True

    def _fill(self) -> None:
        """It takes from the store once at most, so that the broker is read in between."""
        with self._lock:
            self._fills_soon = False
            if self._filling or not self._working:
                return
            self._filling, may_take, self._store_is_empty_until = True, True, 0.0
            try:
                self.slots.tidy()
                self._catch_up()
                while self._working and self.slots.free > 0:
                    if may_take and (count := self._stores_share(self.slots.free_for_store)):
                        may_take = False
                        if then := self._try(partial(self._take, count)):
                            then()
                        else:
                            self._taker.give_up()
                    elif self._prefetched:
                        self._start_prefetched()
                    else:
                        break
            finally:
                self._filling = False
                self._sleep()

    def _sleep(self) -> None:
        wait = self._store_wait()
        self._store_is_empty_until = time.monotonic() + wait
        if wait == 0 and self.slots.free_for_store <= 0:
            wait = LONGEST_SLEEP
        elif wait == 0 and not self._taker.turns_owed:
            wait = (self._brokers_turn_ends or 0) - time.monotonic()
        wait = min(wait, self.held.wait(), LOOK_EVERY if self.held.first else wait)
        if wait <= 0:
            self._wake()
        elif alarm := self._alarm:
            alarm.set(min(wait, LONGEST_SLEEP))

    def _queues(self) -> list[str]:
        reader = self._consumer.task_consumer
        return [queue.name for queue in reader.queues] if reader else []

    def _store_wait(self) -> float:
        return self._taker.wait(self._queues()) or (LOOK_EVERY if self._link.down else 0)

    def _stores_share(self, free: int) -> int:
        if self._store_wait() > 0:
            return 0
        if self._taker.turns_owed:
            return min(free, self._taker.turns_owed)
        if self._prefetched:
            return 0
        if self._brokers_turn_ends is None:
            self._brokers_turn_ends = time.monotonic() + _BROKERS_MOMENT
        return free if self._broker_was_asked and time.monotonic() >= self._brokers_turn_ends else 0

    def _take(self, count: int) -> Callable[[], object]:
        queues, now = self._queues(), time.monotonic()
        owed = self._taker.turns_owed
        taken = self._taker.take(
            queues,
            count,
            idle=queues if not self._prefetched and now - self._last_message > _QUIET else (),
            lowest_priority=self._lowest_rank(now),
            unknown_tasks=list(self.stored.unknown_tasks),
        )
        if not owed and now - self._last_brokers_job < _QUIET:
            self._turns_lent = min(self._turns_lent + len(taken), _MOST_TURNS_LENT)
        return partial(self.stored.run, taken)

    def _lowest_rank(self, now: float) -> int | None:
        self._priorities = {priority: seen for priority, seen in self._priorities.items() if now - seen < 60}
        if self._priorities.keys() != self._lowest[0]:
            self._lowest = frozenset(self._priorities), lowest_rank(self._consumer, self._priorities)
        return self._lowest[1]

    def _start_prefetched(self) -> None:
        request = self._prefetched.popleft()
        self._prefetched_moved.set()
        if tracking := Tracking.of(request):
            step, job_id = partial(self._start_published, request, tracking), tracking.ticket.id
            message, drop = request.message, request.later_drop
            self.ask_store(Waiting(step, message, lambda: tracking.queue, drop, job_id, tracking.token))
        else:
            self._run_brokers(request)

    def _start_published(self, request: Any, tracking: Tracking) -> Callable[[], object]:
        if self.slots.free <= 0:  # it had to wait for the store, and has lost its slot
            self._link.tell(Completion.unbegun(tracking.ticket.id, tracking.token))
            tracking.token = nonce()
            return partial(self._prefetched.append, request)
        try:
            tracking.start = start_published(self._runtime.store, tracking.ticket, tracking.token)
        except (StoreUnavailable, ConfigurationError):
            raise
        except Exception:
            log.exception("job %s could not be started, and is left in the store", request.id)
            return partial(request.later_drop)
        if tracking.start.verdict.action in ("run", "unknown"):
            return partial(self._run_brokers, request)
        return partial(request.later_drop)

    def _run_brokers(self, request: Any) -> None:
        if self._turns_lent:
            self._turns_lent -= 1
        else:
            self._taker.note_brokers_turn()
        self._brokers_turn_ends, self._last_brokers_job = None, time.monotonic()
        self._broker_was_asked = not self._pipe
        self.slots.run(request)

    def _try(self, step: Step) -> Callable[[], object] | None:
        try:
            with waiting_up_to(0):
                return step()
        except Exception as error:
            self._link.note_failure(error)
            return None

    def _try_message(self, waiting: Waiting, *, is_held: bool = False) -> bool:
        if (then := self._try(waiting.step)) is None:
            waiting.in_doubt = True
            return False
        if is_held:
            self.held.remove_first()
        then()
        return True

    def _catch_up(self) -> None:
        while (waiting := self.held.first) and not self._link.down and self._working:
            self._try_message(waiting, is_held=True)
        self.held.put_back_due()
