"""RQ's workers, with the gate and the pump."""

from __future__ import annotations

import os
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import rq
from redis.exceptions import RedisError

from later_plugins.core import hosts
from later_plugins.core.errors import ConfigurationError
from later_plugins.core.settings import environment
from later_plugins.jobs.attempts import Completion
from later_plugins.jobs.leases import leases
from later_plugins.jobs.store import job_store
from later_plugins.repair.purging import purge_expired
from later_plugins.rooms.task_rooms import TaskRooms
from later_plugins.runtime.outages import store_link
from later_plugins.runtime.preloading import preload
from later_plugins.runtime.pump import Pump
from later_plugins.storage.base import waiting_up_to

from .fetching import Fetcher
from .horse import HorseMixin, import_app, start_of
from .host import process
from .inspection import declared_rooms
from .internals import (
    IS_RQ_2,
    WorkerStatus,
    check_worker,
    is_stopping,
    let_the_command_reach_a_worker,
    set_horse,
    stop_listening,
)
from .lending import Lender
from .spawning import handover, spawn_horse

let_the_command_reach_a_worker()


class WorkerMixin(HorseMixin):
    """Put it before RQ's worker class in the bases of your own."""

    _later_pump: Pump | None = None
    _later_declared: Sequence[TaskRooms] = ()
    _later_fetching = False
    _later_in_hand: Any = None

    @cached_property
    def later_fetcher(self) -> Fetcher:
        return Fetcher(self.later_runtime, self, self.later_gate, self._later_publish_due)

    @cached_property
    def _later_lender(self) -> Lender:
        return Lender()

    def bootstrap(self, *args: Any, **kwargs: Any) -> None:
        check_worker(self)
        self._later_before = process.working, hosts.prefer(None)
        self.take_over_process()
        import_app()
        self._later_declared = declared_rooms(self.later_host)
        with suppress(ConfigurationError):  # the pump says whether it matters that there is no store
            preload(self.later_runtime.store, __package__)
        purge_expired(self.later_host)
        super().bootstrap(*args, **kwargs)
        pump = Pump(self.later_host, self.name, self.queue_names, self._later_rooms)
        try:
            pump.start(may_stand_by=True)
        except BaseException:
            self.teardown()
            raise
        self._later_pump = pump
        if isinstance(self, rq.SimpleWorker):
            leases.use_lease_process()
        if not self.later_host.standing_by:
            self.log.info("later-plugins uses the store %s", pump.store.location)

    def teardown(self) -> None:
        if not self.is_horse:
            if start := start_of(self._later_in_hand):
                self.later_runtime.report(Completion.unbegun(start.ticket.id, start.token))
            self.later_fetcher.close()
            self._later_lender.close()
            pump, self._later_pump = self._later_pump, None
            if pump:
                pump.stop()
                store_link(pump.store).flush_before_exit()
            leases.stop_lease_process()
            process.working, preferred = self._later_before
            hosts.prefer(preferred)
            stop_listening(self)
        super().teardown()

    def dequeue_job_and_maintain_ttl(self, timeout: int | None, *args: Any, **kwargs: Any) -> Any:
        own: Any = self.queue_class
        self.queue_class: Any = self._later_queue_class
        try:
            found = super().dequeue_job_and_maintain_ttl(timeout, *args, **kwargs)
        finally:
            self.queue_class = own
        leaving = found is None and timeout is None and self.later_fetcher.drained
        if leaving and self._later_pump and not self.later_host.standing_by:
            from later_plugins.rooms.known import parked_in  # which only a burst needs

            for room, count in parked_in(self._later_pump.store, self._later_rooms()).items():
                self.log.warning("%d job(s) stay parked in the waiting room %s, until a worker runs again", count, room)
        return found

    def execute_job(self, job: Any, queue: Any) -> None:
        self._later_in_hand = None
        if (start := start_of(job)) is None:
            super().execute_job(job, queue)
            return
        # The horse renews it too, but cannot while its job holds the interpreter.
        lease = (self.later_runtime.store, start.ticket.id, start.token)
        leases.hold(lease)
        try:
            super().execute_job(job, queue)
        finally:
            leases.drop(lease)

    def fork_work_horse(self, *args: Any, **kwargs: Any) -> Any:
        if not isinstance(self, rq.SpawnWorker):
            self._later_lender.offer([self.connection, self._later_store_client()])
        return super().fork_work_horse(*args, **kwargs)

    def main_work_horse(self, *args: Any, **kwargs: Any) -> Any:
        self._later_lender.borrow()
        return super().main_work_horse(*args, **kwargs)

    def perform_job(self, *args: Any, **kwargs: Any) -> Any:
        succeeded = super().perform_job(*args, **kwargs)
        if self.is_horse:
            self._later_lender.give_back()
        return succeeded

    def _later_store_client(self) -> Any:
        """The one by which a horse reports, if the store is a Redis that is up."""
        if self.later_host.standing_by or self.later_runtime.link.down:
            return None
        with waiting_up_to(0):
            return getattr(self.later_runtime.store, "client", None)

    def get_state(self) -> Any:
        """A stop waits for the job in hand."""
        in_hand = self._later_in_hand or (self._later_fetching and not self.later_fetcher.blocked)
        return WorkerStatus.BUSY if in_hand else super().get_state()

    @cached_property
    def _later_queue_class(self) -> Any:
        """RQ's own loop goes on around the fetcher: its heartbeats, its log and its order of queues."""
        fetcher = self.later_fetcher

        def dequeue_any(*args: Any, **kwargs: Any) -> Any:
            self._later_fetching = True
            try:
                found = fetcher.next(*args, **kwargs)
                self._later_in_hand = found and found[0]
                return found
            finally:
                self._later_fetching = False

        return type(self.queue_class.__name__, (self.queue_class,), {"dequeue_any": staticmethod(dequeue_any)})

    def _later_publish_due(self) -> None:
        if (pump := self._later_pump) and not self.later_host.standing_by:
            pump.beat()
            # A dead worker's job holds its slot until a pump has seen its lease run out, and there may be no other.
            while not is_stopping(self):
                abandoned = job_store(pump.store).abandoned(self.later_host.broker)
                if pump.tick() > 0:
                    if not abandoned:
                        break
                    time.sleep(0.1)

    def _later_rooms(self) -> list[TaskRooms]:
        try:
            self.later_gate.learn()
        except RedisError as error:  # RQ's own loop reports that
            self.log.debug("later-plugins could not read its functions: %r", error)
        return [*self._later_declared, *list(self.later_gate.rooms.values())]


class Worker(WorkerMixin, rq.Worker):
    pass


class SimpleWorker(WorkerMixin, rq.SimpleWorker):
    pass


class SpawnWorker(WorkerMixin, rq.SpawnWorker):
    def fork_work_horse(self, job: Any, queue: Any) -> None:
        os.environ.update(environment() | handover(job))  # the horse runs none of the code that has run here
        if IS_RQ_2:
            set_horse(self, spawn_horse(self, job, queue))
        else:
            super().fork_work_horse(job, queue)
