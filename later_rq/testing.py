"""Runs RQ's jobs in the test's process, on fakeredis, through the real worker mixin."""

from __future__ import annotations

import time
from collections.abc import Iterator
from datetime import datetime, timedelta, timezone
from functools import cached_property
from typing import Any

import rq
from rq.registry import ScheduledJobRegistry
from rq.timeouts import BaseDeathPenalty

from later_plugins.core.calls import importable_name
from later_plugins.core.drivers import Arguments, Run, Sandbox
from later_plugins.core.errors import ConfigurationError, Failure
from later_plugins.core.ids import send_time
from later_plugins.core.times import to_datetime
from later_plugins.jobs.running import Declined
from later_plugins.runtime.runtime import WorkerRuntime
from later_plugins.runtime.taking import EVERY_QUEUE, Taker

from .gate import name_of
from .host import RQHost, current_host, process
from .queue import Queue
from .templates import Template
from .worker import SimpleWorker


class _NoTimeout(BaseDeathPenalty):
    def setup_death_penalty(self) -> None:
        pass

    def cancel_death_penalty(self) -> None:
        pass


class RQDriver:
    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        self._serializers: dict[str, Any] = {}
        self._workers: dict[str, Any] = {}
        self._taker = Taker(WorkerRuntime(self.host))
        self._interruption: BaseException | None = None
        driver, schedule, perform, create = self, ScheduledJobRegistry.schedule, rq.job.Job.perform, rq.Queue.create_job

        enqueue_at: Any = rq.Queue.enqueue_at
        given: list[datetime] = []

        def at_on_our_clock(queue: Any, datetime: datetime, *args: Any, **kwargs: Any) -> Any:
            given.append(datetime)
            try:
                return enqueue_at(queue, datetime, *args, **kwargs)
            finally:
                given.pop()

        def in_on_our_clock(queue: Any, time_delta: timedelta, func: Any, *args: Any, **kwargs: Any) -> Any:
            return queue.enqueue_at(to_datetime(sandbox.now()) + time_delta, func, *args, **kwargs)

        def schedule_on_our_clock(registry: Any, job: Any, when: datetime, *args: Any, **kwargs: Any) -> Any:
            # A time that RQ worked out itself, as for a retry, is counted from the real clock.
            virtual = when.timestamp() if given else sandbox.now() // 1_000 + round(when.timestamp() - time.time())
            return schedule(registry, job, datetime.fromtimestamp(virtual, timezone.utc), *args, **kwargs)

        def create_and_note(queue: Any, *args: Any, **kwargs: Any) -> Any:
            driver._serializers[queue.name] = queue.serializer
            job = create(queue, *args, **kwargs)
            # It orders the job against a room's cancel(), also under frozen time.
            job.created_at += timedelta(microseconds=int(send_time()) - int(send_time(job.created_at)))
            return job

        def recorded(job: Any) -> Any:
            failure, ran = None, True
            try:
                return perform(job)
            except Exception as error:
                failure = Failure.of(error)
                raise
            except Declined:
                ran = False
                raise
            except SystemExit:
                raise
            except BaseException as error:  # Ctrl-C, or one of pytest's ways of ending a test
                driver._interruption = error
                raise
            finally:
                if ran and (name := name_of(job)):
                    sandbox.record(Run(name, job.args, job.kwargs, failure))

        # Every queue, the application's own included, talks to the fake until the test ends.
        own = property(lambda _: driver.connection, lambda queue, given: vars(queue).update(connection=given))
        sandbox.patch(rq.Queue, "connection", own)
        sandbox.patch(RQHost, "connection", property(lambda _: driver.connection))
        sandbox.patch(rq.Queue, "create_job", create_and_note)
        sandbox.patch(rq.Queue, "enqueue_at", at_on_our_clock)
        sandbox.patch(rq.Queue, "enqueue_in", in_on_our_clock)
        sandbox.patch(rq.job.Job, "perform", recorded)
        sandbox.patch(ScheduledJobRegistry, "schedule", schedule_on_our_clock)
        sandbox.patch(process, "configured", process.configured)

    @cached_property
    def connection(self) -> Any:
        try:
            import fakeredis
        except ModuleNotFoundError as error:
            raise ConfigurationError("testing RQ's jobs needs fakeredis: install later-plugins[test]") from error
        return fakeredis.FakeRedis(server=fakeredis.FakeServer())

    @cached_property
    def queue(self) -> Queue:
        default = self.host.queue()
        return Queue(default.name, self.connection, job_class=default.job_class, serializer=default.serializer)

    @property
    def host(self) -> RQHost:
        return current_host()

    def identify(self, target: object) -> str | None:
        return importable_name(target) if callable(target) and hasattr(target, "__code__") else None

    def next_due(self) -> int | None:
        firsts = (
            self.connection.zrange(queue.scheduled_job_registry.key, 0, 0, withscores=True) for queue in self._queues()
        )
        times = [int(first[0][1]) * 1_000 for first in firsts if first]
        return min([*times, *filter(None, [self._taker.due_after(self._sandbox.now())])], default=None)

    def arguments(self, job_id: str, queue: str, payload: str) -> Arguments:
        found = self._queue(queue)
        job = found.job_class(job_id, connection=self.connection, serializer=found.serializer)
        if payload:
            job.restore({name.encode(): value for name, value in Template.loads(payload).fields.items()})
        else:
            job.refresh()
        return job.args, job.kwargs

    def timed(self, task: str) -> Iterator[tuple[int, Arguments]]:
        for queue in self._queues():
            for job_id, second in self.connection.zrange(queue.scheduled_job_registry.key, 0, -1, withscores=True):
                if (job := queue.fetch_job(job_id.decode())) and name_of(job) == task:
                    yield int(second) * 1_000, (job.args, job.kwargs)

    def work(self) -> bool:
        for queue in self._queues():
            registry = queue.scheduled_job_registry
            for job_id in registry.get_jobs_to_schedule(self._sandbox.now() // 1_000):
                registry.remove(job_id)
                if job := queue.fetch_job(job_id):
                    queue._enqueue_job(job)
            if queue.count:
                return self._execute(queue, self._worker(queue).dequeue_job_and_maintain_ttl(None))
        if taken := self._taker.take([EVERY_QUEUE]):
            queues = {each.job.queue: self._queue(each.job.queue) for each in taken}
            queue = queues[taken[-1].job.queue]
            return self._execute(queue, self._worker(queue).later_gate.receive(taken, queues))
        return self._taker.store_wait == 0

    def _execute(self, queue: Any, found: Any) -> bool:
        if found:
            self._worker(queue).execute_job(*found)
        interruption, self._interruption = self._interruption, None
        if interruption:  # RQ took it for the job's failure
            raise interruption
        return True

    def close(self) -> None:
        pass

    def _queues(self) -> list[Any]:
        if "connection" not in vars(self):  # the test has not touched RQ
            return []
        names = sorted(queue.name for queue in rq.Queue.all(self.connection))
        return [self._queue(name) for name in names]

    def _queue(self, name: str) -> Any:
        default = self.host.queue(name)
        serializer = self._serializers.get(name, default.serializer)
        return rq.Queue(name, self.connection, job_class=default.job_class, serializer=serializer)

    def _worker(self, queue: Any) -> Any:
        if queue.name not in self._workers:
            options = {"serializer": queue.serializer, "job_class": queue.job_class, "prepare_for_work": False}
            worker: Any = SimpleWorker([queue], connection=self.connection, **options)
            self._workers[queue.name] = worker
            worker.death_penalty_class = _NoTimeout
            worker.last_cleaned_at = datetime.now(timezone.utc)
        return self._workers[queue.name]
