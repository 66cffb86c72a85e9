"""The pump: moves what is due, and publishes it to its broker. Any number may run, freeze or die."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

from ..core.errors import LaterError, StoreUnavailable
from ..core.host_api import Host
from ..core.hosts import using
from ..core.ids import new_worker_id
from ..core.messages import Route
from ..core.settings import settings
from ..jobs.publishing import publish
from ..jobs.record import LOCAL
from ..jobs.store import job_store
from ..jobs.takings import Worker, task_marks
from ..rooms.resets import with_boundaries
from ..rooms.task_rooms import TaskRooms
from ..storage.base import LONGEST_SLEEP, Listener, Store, waiting_up_to
from ..storage.forks import forks
from .outages import store_link
from .periodic import PeriodicRunner
from .runtime import WorkerRuntime
from .standby import STANDING_BY, declares_nothing
from .taking import EVERY_QUEUE

log = logging.getLogger("later")

_BUDGET = 100
_LEASES_BETWEEN_WAKES = 20
_PAUSE_AFTER_ERROR = 0.25


class Pump:
    def __init__(
        self, host: Host, name: str, queues: Callable[[], Sequence[str]], rooms: Callable[[], Iterable[TaskRooms]]
    ) -> None:
        self.host, self._runtime = host, WorkerRuntime(host)
        self.complaint: str | None = None
        """What holds it up, which is logged once, as is its end."""
        self._id, self._name = new_worker_id(), name
        self._queues, self._rooms = queues, rooms
        self._store: Store | None = None
        self._periodic: PeriodicRunner
        self._turning = threading.RLock()
        self._stopping = threading.Event()
        self._thread: threading.Thread | None = None
        self._next_beat = 0.0
        self._woken: dict[str, float] = {}
        self._announced: Store | None = None

    @property
    def store(self) -> Store:
        """A worker that imports its jobs late may learn of its store late."""
        store = self._runtime.store
        if store is not self._store:
            self._periodic = PeriodicRunner(store, self.host, self._id)
            self._store, self._next_beat = store, 0
        return store

    def start(self, *, may_stand_by: bool = False) -> None:
        """Raises ``ConfigurationError`` if the store can never work. One that is only down is waited for.

        With ``may_stand_by``, a worker that declares nothing goes on without a store until one answers.
        """
        self.host.standing_by = may_stand_by
        try:
            with waiting_up_to(0):
                self.beat()
        except LaterError as error:
            if not (self._stands_by(error) or isinstance(error, StoreUnavailable)):
                raise
        self._thread = threading.Thread(target=self.run, name="later-pump", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        if self.host.standing_by:
            return
        with suppress(LaterError), waiting_up_to(0):
            self.store.notify("pump")
            if self._thread:
                self._thread.join(5)
            job_store(self.store).beat(Worker(self._id, self._name), {}, leaving=True)
            self._periodic.alerts.stop()

    def beat(self) -> None:
        """Say, for one lease, which queues and rooms this worker has."""
        with self._turning, using(self.host):
            rooms = {name: rule for task in self._rooms() for name, rule in task.definitions.items()}
            store = self.store
            store.identify()  # gives a wiped Redis its id back
            queues = self._queues()
            routes = [str(Route(self.host.broker, queue)) for queue in queues]
            self.host.served_queues = [queue for queue in queues if queue != EVERY_QUEUE]
            worker = Worker(self._id, self._name, routes, tasks=task_marks(self.host.known_tasks()))
            job_store(store).beat(worker, with_boundaries(rooms, store))
            self.host.standing_by = False
            if store is not self._announced:
                self._announced = store
                log.info("later-plugins uses the store %s", store.location)
            self._next_beat = time.monotonic() + settings().lease / 3_000
            self._periodic.beat()

    def tick(self) -> int:
        """Do a bounded share of what is due, and return the milliseconds until there is more."""
        with self._turning, using(self.host):
            store = self.store
            store_link(store).catch_up()  # before a lease can end a job whose outcome is known
            waits = self._periodic.tick()
            reply = job_store(store).tick(self.host.broker, budget=_BUDGET, sleep=int(LONGEST_SLEEP * 1_000))
            publish(store, self.host, reply.outgoing)
            return min([reply.result, *waits, *self._periodic.deliver_alerts()])

    def wake_queues(self) -> None:
        """Put a message in each queue that has a job to take and no worker. Seldom, again, in case it was lost."""
        now, unserved = time.monotonic(), job_store(self.store).unserved(self.host.broker)
        self._woken = {route: until for route, until in self._woken.items() if route in unserved and now < until}
        for route in unserved:
            if route not in self._woken:
                self.host.wake(Route.parse(route).queue)
                self._woken[route] = now + _LEASES_BETWEEN_WAKES * settings().lease / 1_000

    def run(self) -> None:
        """Pump until ``stop``."""
        listener: Listener | None = None
        heard: Store | None = None
        while not self._stopping.is_set():
            try:
                with forks.held_off(), waiting_up_to(0), using(self.host):
                    if self.host.standing_by:
                        self.beat()
                    if listener is None or heard is not self.store:
                        stale, listener, heard = listener, self.store.listen("pump"), self.store
                        if stale:
                            stale.close()
                    wait = self._turn()
                if self.complaint:
                    log.warning("the pump is working again")
                self.complaint = None
                if wait > 0:
                    listener.wait(wait)
            except Exception as error:
                if self._stands_by(error):
                    self._stopping.wait(LONGEST_SLEEP)
                    continue
                if isinstance(error, StoreUnavailable):
                    store_link(self.store).mark_down()
                if str(error) != self.complaint:
                    log.error("the pump is held up: %s", error, exc_info=not isinstance(error, LaterError))
                self.complaint = str(error)
                self._stopping.wait(_PAUSE_AFTER_ERROR)
        if listener:
            listener.close()

    def _stands_by(self, error: Exception) -> bool:
        """Says so once, whatever else the store answers later."""
        self.host.standing_by = self.host.standing_by and declares_nothing(self.host, self._rooms())
        if self.host.standing_by and not self.complaint:
            self.complaint = str(error)
            log.warning(STANDING_BY, error)
        return self.host.standing_by

    def _turn(self) -> float:
        if time.monotonic() >= self._next_beat:
            self.beat()
        due = time.monotonic() + self.tick() / 1_000
        if EVERY_QUEUE in self._queues() and not self.host.broker.startswith(LOCAL):  # it runs alone
            self.wake_queues()
        return min(min(due, self._next_beat) - time.monotonic(), LONGEST_SLEEP)
