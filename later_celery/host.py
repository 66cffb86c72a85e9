"""A Celery app as a host."""

from __future__ import annotations

import struct
import weakref
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import celery
from amqp.exceptions import FrameSyntaxError
from celery import _state

from later_plugins.core import hosts, settings
from later_plugins.core.calls import Call
from later_plugins.core.errors import ConfigurationError
from later_plugins.core.messages import Message, Outcome, Outgoing
from later_plugins.runtime.brokers import broker_name

from . import declarations, locations, templates
from .audit import Auditor
from .courier import Courier
from .envelope import BIRTH_HEADER, Envelope

if TYPE_CHECKING:
    from later_plugins.core.drivers import Bench, Driver

_UNSENDABLE = (struct.error, FrameSyntaxError)
"""The message itself does not fit in the protocol, so no later try could work."""


class CeleryHost(hosts.Host):
    def __init__(self, app: Any) -> None:
        self._app = weakref.ref(app)
        self.auditor = Auditor()

    @property
    def app(self) -> Any:
        return self._app()

    @property
    def broker(self) -> str:
        return broker_name(self, "celery", *self._location)

    @property
    def eager(self) -> bool:
        return bool(self.app.conf.task_always_eager)

    @property
    def timezone(self) -> str | None:
        zone = self.app.conf.timezone
        return str(zone) if zone else None

    @property
    def courier(self) -> Courier:
        return Courier.of(self.app)

    def storage(self) -> hosts.Storage:
        return locations.storage_of(self.app)

    def serialize(self, call: Call, job_id: str) -> Message:
        return templates.serialize(self, call, job_id)

    def publish(self, jobs: Sequence[Outgoing]) -> Mapping[str, Outcome]:
        if self.eager:
            from .eager import run_eagerly

            return run_eagerly(self, jobs)
        try:
            self.courier.send([(job.queue, Envelope.loads(job.payload).addressed(job)) for job in jobs])
        except _UNSENDABLE as error:
            if len(jobs) == 1:
                return {jobs[0].ticket.id: Outcome.failed(error)}
            return {job_id: outcome for job in jobs for job_id, outcome in self.publish([job]).items()}
        return {}

    def audit(self, queue: str, jobs: Sequence[Outgoing]) -> Mapping[str, hosts.Finding]:
        # Celery's own next attempt may be in another queue, or not sent yet.
        ours = [job for job in jobs if not job.retrying]
        return dict.fromkeys(self.auditor.gone(queue, self.courier.depth(queue), ours), "lost") if ours else {}

    def declarations(self, target: Any) -> tuple[Any, ...]:
        return declarations.rooms_on(target)

    def signature_of(self, target: Any) -> Callable[..., Any]:
        return declarations.body_of(target)

    @cached_property
    def _location(self) -> tuple[str, str]:
        return locations.broker_of(self.app)


_hosts: weakref.WeakKeyDictionary[Any, CeleryHost] = weakref.WeakKeyDictionary()


def host_of(app: Any) -> CeleryHost:
    app = declarations.unwrapped(app)
    if app not in _hosts:
        _hosts[app] = CeleryHost(app)
    return _hosts[app]


def _current_app() -> Any:
    """Celery's current app is the thread's own, and in a new thread it makes up an empty one."""
    state: Any = _state
    app = state.get_current_app()
    made = [other for other in state._get_active_apps() if other.set_as_current]
    if app is not state.default_app or app.main != "default" or app in made or not made:
        return app
    if len(made) > 1:
        raise ConfigurationError("this thread has no current Celery app: add later_celery.configure(app=app)")
    return made[0]


class CeleryAdapter(hosts.Adapter):
    name = "celery"
    app: Any = None

    def default(self) -> CeleryHost:
        return host_of(self.app or _current_app())

    def as_call(self, value: object) -> Call | None:
        from .calls import from_signature

        return from_signature(value) if isinstance(value, celery.Signature) else None

    def current_job_id(self) -> str | None:
        task = _state.get_current_worker_task()
        return f"{task.request.id}~~{task.request.get(BIRTH_HEADER) or ''}" if task else None

    def owns(self, target: object) -> bool:
        return isinstance(target, celery.Task)

    def attach(self, target: object, room: object) -> bool:
        return declarations.attach(target, room)

    def driver(self, bench: Bench) -> Driver:
        from .testing import CeleryDriver

        return CeleryDriver(bench)


adapter = CeleryAdapter()
hosts.register(adapter)


def configure(*, app: Any = None, **options: Any) -> None:
    """Like ``later_plugins.configure``, with the ``app`` to use in place of Celery's current one."""
    if app is not None and not isinstance(app, celery.Celery):
        raise ConfigurationError(f"app must be a Celery app, not {type(app).__name__}")
    settings.configure(**options)
    if app is not None:
        adapter.app = app
        hosts.prefer(host_of(app))
