"""Wires the library into any worker that has imported it. Senders import it too, so steps import their own needs."""

from __future__ import annotations

import logging
from typing import TYPE_CHECKING, Any

import celery
from celery import bootsteps, signals
from celery.exceptions import NotRegistered

from later_plugins.core import hosts
from later_plugins.core.errors import ConfigurationError
from later_plugins.core.messages import Outcome
from later_plugins.core.tracing import carried, tracer_provider

from . import internals
from .declarations import is_limited
from .host import CeleryHost, host_of
from .internals import maybe_list
from .send_ids import add_send_id

if TYPE_CHECKING:
    from later_plugins.runtime.pump import Pump

    _Step = Any
else:
    _Step = bootsteps.StartStopStep

log = logging.getLogger("later")


def connect() -> None:
    signals.worker_init.connect(_worker_starts)
    signals.worker_process_init.connect(_child_starts)
    signals.task_unknown.connect(task_is_unknown)
    signals.before_task_publish.connect(add_send_id)
    signals.before_task_publish.connect(_add_trace)


def _add_trace(sender: str, headers: dict[str, Any], **_: Any) -> None:
    if tracer_provider() and is_limited(sender):
        headers.update(carried(headers))


def _worker_starts(sender: Any, **_: Any) -> None:
    hosts.prefer(host_of(sender.app))
    sender.app.steps["worker"].add(InstallStep)
    sender.app.steps["consumer"].difference_update({PumpStep, DispatchStep})


def _why_stock(host: CeleryHost) -> ConfigurationError | None:
    """Why an app that declares nothing has no store, if it has none. Raises for a bad declaration."""
    from later_plugins.runtime.standby import declares_nothing

    from .inspection import declared_rooms

    rooms = declared_rooms(host)
    try:
        _ = host.runtime.store
    except ConfigurationError as error:
        if not declares_nothing(host, rooms):
            raise
        return error
    return None


class InstallStep(_Step):  # type: ignore[misc]
    """Done in a step, not in the signal, because Celery would log a bad declaration there and run without the gate."""

    def __init__(self, worker: Any, **options: Any) -> None:
        internals.check_worker(worker.app)
        from later_plugins.repair.purging import purge_expired
        from later_plugins.runtime.preloading import preload
        from later_plugins.runtime.standby import STANDING_BY
        from later_plugins.streams.filtering import filter_events

        from .installing import install

        super().__init__(worker, **options)
        host = host_of(worker.app)
        if error := _why_stock(host):
            host.standing_by = True
            log.warning(STANDING_BY, error)
            return
        preload(host.runtime.store, __package__)
        purge_expired(host)
        worker.app.steps["consumer"].update({PumpStep, DispatchStep})
        host.own_task(filter_events)
        for task in worker.app.tasks.values():
            install(task, host.runtime)
        _follow_revokes()


class PumpStep(_Step):  # type: ignore[misc]
    requires = ("celery.worker.consumer.tasks:Tasks",)
    pump: Pump | None = None
    _complaint: str | None = None
    """Celery starts this step again each time that it reconnects to its broker."""

    def start(self, consumer: Any) -> None:
        from later_plugins.runtime.pump import Pump

        from .inspection import declared_rooms

        host = host_of(consumer.app)
        rooms = declared_rooms(host)

        def queues() -> list[str]:
            return [queue.name for queue in consumer.task_consumer.queues] if consumer.task_consumer else []

        self.pump = Pump(host, consumer.hostname, queues, lambda: rooms)
        self.pump.complaint = self._complaint
        self.pump.start(may_stand_by=True)

    def stop(self, consumer: Any) -> None:
        pump, self.pump = self.pump, None
        if pump:
            pump.stop()
            self._complaint = pump.complaint

    shutdown = stop


class DispatchStep(_Step):  # type: ignore[misc]
    """Made before Celery's strategies are, and started once the pump has declared this worker's rooms."""

    requires = (PumpStep,)

    def __init__(self, consumer: Any, **options: Any) -> None:
        from .dispatcher import Dispatcher
        from .installing import install

        super().__init__(consumer, **options)
        internals.check_consumer(consumer)
        runtime, update_strategies = host_of(consumer.app).runtime, consumer.update_strategies
        self._dispatcher = Dispatcher(consumer, runtime)

        def install_and_update() -> None:
            """Tasks may have been added since, as by a handler of ``celeryd_after_setup``."""
            for task in consumer.app.tasks.values():
                install(task, runtime)
            update_strategies()

        consumer.update_strategies = install_and_update

    def start(self, consumer: Any) -> None:
        self._dispatcher.start()

    def register_with_event_loop(self, consumer: Any, hub: Any) -> None:
        self._dispatcher.register_with_event_loop(hub)

    def stop(self, consumer: Any) -> None:
        self._dispatcher.stop()
        self._dispatcher.slots.give_back_undelivered()

    def shutdown(self, consumer: Any) -> None:
        self._dispatcher.shut_down()


def _child_starts(sender: str, **_: Any) -> None:
    """A child that was spawned, not forked, has imported the app afresh."""
    from later_plugins.runtime.preloading import preload
    from later_plugins.streams.filtering import filter_events

    from .installing import install

    app: Any = celery.current_app
    hosts.prefer(host := host_of(app))
    if _why_stock(host):
        return
    preload(host.runtime.store, __package__)
    host.own_task(filter_events)
    for name, task in app.tasks.items():
        if install(task, host.runtime):
            internals.set_tracer(task, internals.build_tracer(name, task, app.loader, sender, app=host.app))


def _follow_revokes() -> None:
    """Celery remembers revoked ids only until it restarts, and a parked job outlasts that."""
    commands = internals.control_commands
    revoke = commands["revoke"]
    if revoke.__module__ == __name__:
        return

    def revoke_in_store(state: Any, task_id: Any, *args: Any, **kwargs: Any) -> Any:
        host = host_of(state.app)
        if not host.standing_by:
            for one in maybe_list(task_id) or ():
                host.runtime.report_revoked(str(one))
        return revoke(state, task_id, *args, **kwargs)

    commands["revoke"] = revoke_in_store


def task_is_unknown(sender: Any, message: Any, name: str, id: str, **_: Any) -> None:
    from .record_ref import RecordRef, part_of

    host = host_of(sender.app)
    if host.standing_by:
        return
    ref = RecordRef.read(message.headers, id)
    if job_id := ref.id if ref else part_of(message.headers):
        host.runtime.report_unstarted(job_id, Outcome.failed(NotRegistered(name)))
