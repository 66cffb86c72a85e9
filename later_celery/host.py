"""A Celery app as a host."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import celery

from later_plugins.core import hosts, settings
from later_plugins.core.calls import Call, importable_name
from later_plugins.core.errors import ConfigurationError, JobAborted
from later_plugins.core.host_api import HandBackTarget, Host, Storage
from later_plugins.core.ids import new_id
from later_plugins.core.messages import Message, Outgoing, unmarked
from later_plugins.runtime.brokers import broker_name

from . import declarations
from .internals import active_apps, app_state, current_worker_task

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from later_plugins.runtime.runtime import WorkerRuntime

    from .publisher import Publisher


class CeleryHost(Host):
    def __init__(self, app: Any) -> None:
        self._app = weakref.ref(app)
        self._made_up = _is_made_up(app)
        self._broker: tuple[settings.Settings, str] | None = None

    @cached_property
    def runtime(self) -> WorkerRuntime:
        from later_plugins.runtime.runtime import WorkerRuntime

        return WorkerRuntime(self)

    @property
    def app(self) -> Any:
        return self._app()

    @property
    def broker(self) -> str:
        now, known = settings.settings(), self._broker
        if known is None or known[0] is not now:
            known = self._broker = now, broker_name(self, "celery", *self._location)
        return known[1]

    @property
    def eager(self) -> bool:
        app = self._app()
        return app is not None and bool(app.conf["task_always_eager"])

    @property
    def timezone(self) -> str | None:
        zone = self.app.conf.timezone
        return str(zone) if zone else None

    @property
    def publisher(self) -> Publisher:
        from .publisher import Publisher

        return Publisher.of(self.app)

    @property
    def provisional(self) -> bool:
        return self.app is None or (self._made_up and count_apps() > 0)

    def settled(self, call: Call) -> Call:
        """A shared task that is named before a factory has made the app belongs to the one that Celery made up."""
        if not self.provisional:
            return call
        named = hosts.named_host()
        host = named if isinstance(named, CeleryHost) else current_host()
        return call if host is self else replace(call, host=host, target=host.app.tasks.get(call.task))

    def own_task(self, function: Callable[..., Any]) -> Any:
        """Named like Celery's own tasks, which its banner and ``inspect registered`` leave out."""
        name = f"celery.{importable_name(function)}"
        return self.app.task(name=name, shared=False, lazy=False, ignore_result=True)(function)

    def own_call(self, function: Callable[..., Any], *args: Any) -> Call:
        task = self.own_task(function)
        return Call(self, task, task.name, args)

    def storage(self) -> Storage:
        from . import store_discovery as locations

        if self.app is None:
            raise ConfigurationError("the Celery app of this call no longer exists: keep a reference to it")
        return locations.storage_of(self.app)

    def serialize(self, call: Call, job_id: str) -> Message:
        from . import templates

        return templates.serialize(self, call, job_id)

    def publish(self, jobs: Sequence[Outgoing]) -> Mapping[str, Exception]:
        from .envelope import Envelope

        if self.eager:
            from .eager import run_eagerly

            run_eagerly(self, jobs)
            return {}
        errors = self.publisher.send([(job.queue, Envelope.loads(job.payload).sealed(job)) for job in jobs])
        return {jobs[position].ticket.id: error for position, error in errors.items()}

    def wake(self, queue: str) -> None:
        """The task is one of Celery's own, which every worker knows."""
        from .envelope import Envelope

        headers = {"task": "celery.accumulate", "id": new_id(), "shadow": "later.wake", "ignore_result": True}
        for error in self.publisher.send(
            [(queue, Envelope(b"[[],{},{}]", "application/json", "utf-8", headers, {}))]
        ).values():
            raise error

    def mark_failed(self, job_id: str, reason: str) -> None:
        from .endings import mark_ended

        mark_ended(self.app, unmarked(job_id), JobAborted(reason))

    def message_in(self, payload: str) -> Message | None:
        from .stored_messages import salvaged

        return salvaged(self.app, self.broker, payload)

    def hand_back_target(self) -> HandBackTarget:
        from .handing_back import CeleryHandBackTarget

        return CeleryHandBackTarget(self)

    def declarations(self, target: Any) -> tuple[Any, ...]:
        return declarations.rooms_on(target)

    def known_tasks(self) -> list[str]:
        return list(self.app.tasks)

    def signature_of(self, target: Any) -> Callable[..., Any]:
        return declarations.body_of(target)

    @cached_property
    def _location(self) -> tuple[str, str]:
        from . import store_discovery as locations

        return locations.broker_of(self.app)


_hosts: weakref.WeakKeyDictionary[Any, CeleryHost] = weakref.WeakKeyDictionary()


def host_of(app: Any) -> CeleryHost:
    app = declarations.unwrapped(app)
    if app not in _hosts:
        _hosts[app] = CeleryHost(app)
    return _hosts[app]


def _is_made_up(app: Any) -> bool:
    """Whether it is the empty app that Celery makes when it is asked for the current one and there is none."""
    return bool(app.main == "default" and not app.set_as_current and not app.fixups)


def _current_app() -> Any:
    """Celery's current app is the thread's own, and in a new thread it makes up an empty one."""
    app = app_state.get_current_app()
    made = [other for other in active_apps() if other.set_as_current]
    if app is not app_state.default_app or app.main != "default" or app in made or not made:
        return app
    if len(made) > 1:
        raise ConfigurationError("this thread has no current Celery app: add later_celery.configure(app=app)")
    return made[0]


@dataclass
class _Process:
    app: Any = None
    """The one that ``configure`` was given."""


process = _Process()


def current_host() -> CeleryHost:
    """The app that is meant where nothing names one."""
    host = hosts.host_in_use()
    return host if isinstance(host, CeleryHost) else running_host() or host_of(process.app or _current_app())


def running_host() -> CeleryHost | None:
    task = current_worker_task()
    return host_of(task.app) if task else None


def count_apps() -> int:
    return sum(not _is_made_up(app) for app in list(active_apps()))


def configure(*, app: celery.Celery[Any] | None = None, **options: Unpack[settings.Options]) -> None:
    """Like ``later_plugins.configure``, with the ``app`` to use in place of Celery's current one."""
    host = None if app is None else _checked(app)
    settings.configure(**options)
    if host:
        process.app = app
        hosts.prefer(host)


def using(app: celery.Celery[Any]) -> AbstractContextManager[None]:
    """In the block, whatever names no app of its own means this one."""
    return hosts.using(_checked(app))


def _checked(app: Any) -> CeleryHost:
    if not isinstance(app, celery.Celery):
        raise ConfigurationError(f"app must be a Celery app, not {type(app).__name__}")
    return host_of(app)
