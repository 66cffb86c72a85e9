"""RQ's workers, with the gate and the pump."""

from __future__ import annotations

import os
from importlib import import_module
from typing import Any

import rq
from redis.exceptions import RedisError
from rq.version import VERSION
from rq.worker import WorkerStatus

from later_plugins.core import hosts
from later_plugins.core.settings import environment
from later_plugins.jobs.leases import leases
from later_plugins.rooms.task_rooms import TaskRooms, parked_in
from later_plugins.runtime.carrying import carrier
from later_plugins.runtime.pump import Pump
from later_plugins.storage.current import current_store

from .horse import HorseMixin
from .host import adapter
from .spawning import spawn_horse
from .thrift import ThriftMixin
from .tickets import reading_stamps


class WorkerMixin(HorseMixin, ThriftMixin):
    """Put it before RQ's worker class in the bases of your own."""

    _later_pump: Pump | None = None
    _later_gating = False

    def bootstrap(self, *args: Any, **kwargs: Any) -> None:
        self._later_before = adapter.working, hosts.prefer(None)
        self.take_over_process()
        for module in os.environ.get("LATER_APP", "").replace(",", " ").split():
            import_module(module)
        super().bootstrap(*args, **kwargs)
        pump = Pump(self.later_host, self.name, self.queue_names, self._later_rooms)
        try:
            pump.start()
        except BaseException:
            self.teardown()
            raise
        self._later_pump = pump
        self.log.info("later-plugins uses the store %s", pump.store.location)

    def teardown(self) -> None:
        if not self.is_horse:
            carrier.flush()
            pump, self._later_pump = self._later_pump, None
            if pump:
                pump.stop()
            adapter.working, preferred = self._later_before
            hosts.prefer(preferred)
            if self.pubsub_thread:  # RQ wakes it before telling it to stop, and then may wait a minute for it
                self.pubsub_thread._running.clear()
        super().teardown()

    def dequeue_job_and_maintain_ttl(self, timeout: int | None, *args: Any, **kwargs: Any) -> Any:
        """Parks in the parent, which is twenty times as fast as in a work horse."""
        while not self._stop_requested:
            # A queue that had work is not waited on, and a stop waits for the job in hand to be parked.
            draining = self._later_gating = self._later_draining
            try:
                found = self._dequeue(None if draining else timeout, *args, **kwargs)
                self._later_gating = self._later_draining = found is not None
                if found is not None and self._passes(*found):
                    return found
            finally:
                self._later_gating = False
            if timeout is None and (self.later_gate.came_round if found else not self._last_call()):
                break
            if timeout is not None and not (found or draining):
                break
        return None

    def execute_job(self, job: Any, queue: Any) -> None:
        ticket = getattr(getattr(job, "later_passage", None), "ticket", None)
        if ticket is None:
            super().execute_job(job, queue)
            return
        # The horse renews it too, but cannot while its job holds the interpreter.
        lease = (current_store(self.later_host), ticket.id, self.name)
        leases.hold(lease)
        try:
            super().execute_job(job, queue)
        finally:
            leases.drop(lease)

    def get_state(self) -> Any:
        return WorkerStatus.BUSY if self._later_gating else super().get_state()

    def _dequeue(self, *args: Any, **kwargs: Any) -> Any:
        own: Any = self.job_class
        self.job_class: Any = reading_stamps(own)
        try:
            found = super().dequeue_job_and_maintain_ttl(*args, **kwargs)
        finally:
            self.job_class = own
        if found:
            found[1].job_class = own
        return found

    def _passes(self, job: Any, queue: Any) -> bool:
        if not self.later_gate.knows(job, queue):
            return True
        job.later_passage = self.later_gate.meet(job, queue)
        return job.later_passage is not None

    def _last_call(self) -> bool:
        """Before a burst worker quits: publish what is due, and if that is nothing, say what stays parked."""
        pump = self._later_pump
        if pump is None:
            return False
        carrier.flush()
        pump.beat()
        while pump.tick() == 0:
            pass
        if any(queue.count for queue in self.queues):
            return True
        for room, count in parked_in(pump.store, self._later_rooms()).items():
            self.log.warning("%d job(s) stay parked in the waiting room %s, until a worker runs again", count, room)
        return False

    def _later_rooms(self) -> list[TaskRooms]:
        try:
            self.later_gate.learn()
        except RedisError as error:  # RQ's own loop reports that
            self.log.debug("later-plugins could not read its functions: %r", error)
        return list(self.later_gate.rooms.values())


class Worker(WorkerMixin, rq.Worker):
    pass


class SimpleWorker(WorkerMixin, rq.SimpleWorker):
    pass


class SpawnWorker(WorkerMixin, rq.SpawnWorker):
    def fork_work_horse(self, job: Any, queue: Any) -> None:
        os.environ.update(environment())  # the horse runs none of the code that configured this process
        if VERSION.startswith("2."):
            self._horse_pid = spawn_horse(self, job, queue)
        else:
            super().fork_work_horse(job, queue)
