"""An RQ connection as a host."""

from __future__ import annotations

import copy
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Any

import rq
from rq import defaults

from later_plugins.core import hosts, settings
from later_plugins.core.call_types import checks_arguments
from later_plugins.core.calls import Call, importable_name
from later_plugins.core.errors import ConfigurationError
from later_plugins.core.host_api import HandBackTarget, Host, Storage
from later_plugins.core.messages import Message, Outgoing, unmarked
from later_plugins.core.text import check_name
from later_plugins.runtime.brokers import broker_name
from later_plugins.storage.redis import connect, locate

from . import decorators
from .internals import commit_mode, default_timeout

if TYPE_CHECKING:
    from typing_extensions import Unpack

_RQ_PREFIX = getattr(defaults, "RQ_KEY_PREFIX", "rq")
_KEY_PREFIX = "" if _RQ_PREFIX == "rq" else f"{_RQ_PREFIX}:"
_OPTIONS = ("connection", "serializer", "job_class", "queue")
_connect = cache(connect)


def _django_queue(name: str | None = None) -> Any:
    conf = sys.modules.get("django.conf")
    if not (conf and conf.settings.configured and "django_rq" in sys.modules):
        return None
    from .django_queues import configured_queue

    return configured_queue(name)


class RQHost(Host):
    """Whatever it is not given comes from ``configure``, the running worker, django-rq, then the environment."""

    def __init__(self, *, is_async: bool = True, **given: Any) -> None:
        self._given = given
        self._eager = not is_async

    @property
    def connection(self) -> Any:
        if (connection := self._option("connection")) is not None:
            return connection
        if job := rq.get_current_job():
            return job.connection
        urls = (os.environ.get(name, "").strip() for name in ("RQ_REDIS_URL", "REDIS_URL"))
        return _connect(next(filter(None, urls), "redis://localhost:6379/0"))

    @property
    def broker(self) -> str:
        return broker_name(self, "rq", locate(self.connection), _KEY_PREFIX)

    @property
    def home(self) -> object:
        return self.connection

    @property
    def keeps_jobs(self) -> bool:
        return True

    @property
    def eager(self) -> bool:
        return self._eager or not getattr(self._option("queue"), "is_async", True)

    def queue(self, name: str | None = None) -> Any:
        default = self._option("queue") or "default"
        name = name or getattr(default, "name", default)
        if name != getattr(default, "name", None):
            default = _django_queue(name) or default
        return rq.Queue(
            name,
            connection=self.connection,
            serializer=self._option("serializer"),
            job_class=self._option("job_class"),
            default_timeout=default_timeout(default),
            is_async=not self.eager,
        )

    def sending_queue(self, name: str | None = None) -> Any:
        """The application's own queue object, with its class. For another name, a renamed copy of it."""
        own, plain = self._option("queue"), self.queue(name)
        if getattr(own, "name", None) != plain.name:
            if (named := _django_queue(plain.name)) is not None:
                return named
            if commit_mode(own):  # django-rq's class works only for the names in its settings
                return plain
        if not isinstance(own, rq.Queue):
            return plain
        queue = copy.copy(own)
        vars(queue).update(vars(plain))
        return queue

    def own_call(self, function: Callable[..., Any], *args: Any) -> Call:
        return Call(self, function, importable_name(function), args, options={"result_ttl": 0})

    def storage(self) -> Storage:
        return Storage(self.connection, _KEY_PREFIX)

    def serialize(self, call: Call, job_id: str) -> Message:
        from . import templates

        named = call.queue and _django_queue(call.queue)
        if named and locate(named.connection) != locate(self.connection):
            raise ConfigurationError(
                f"RQ_QUEUES puts the queue {call.queue!r} on another Redis: "
                f"send the job through django_rq.get_queue({call.queue!r}), without queue="
            )
        return templates.serialize(self, call, job_id)

    def publish(self, jobs: Sequence[Outgoing]) -> Mapping[str, Exception]:
        from . import eager, publishing

        (eager.run_eagerly if self.eager else publishing.publish)(self, jobs)
        return {}

    def wake(self, queue: str) -> None:
        self.queue(queue).enqueue(len, "", result_ttl=0, description="later-plugins has jobs for this queue")

    def mark_failed(self, job_id: str, reason: str) -> None:
        from . import endings, publishing

        # Outside a worker, as in `later hand-back`, there may never be a work horse that knows to fail it.
        (endings.doom if process.working else publishing.mark_failed)(self, unmarked(job_id), reason)

    def hand_back_target(self) -> HandBackTarget:
        from .handing_back import RQHandBackTarget

        return RQHandBackTarget(self)

    def _option(self, name: str) -> Any:
        for layer in (self._given, process.configured, process.working or {"queue": _django_queue()}):
            if (value := layer.get(name, getattr(layer.get("queue"), name, None))) is not None:
                return value
        return None


class _FlaskHost(RQHost):
    """Looks for its queue when it is needed, since a factory may make the app after the call."""

    def __init__(self, extension: Any, name: str) -> None:
        super().__init__()
        self._extension, self._name = extension, name

    def _option(self, name: str) -> Any:
        queue = decorators.flask_queue(self._extension, self._name)
        if name == "queue":
            return self._name if queue is None else queue
        return super()._option(name) if queue is None else getattr(queue, name)


@dataclass
class _Process:
    configured: dict[str, Any] = field(default_factory=dict)
    """The options that ``configure`` was given."""
    working: dict[str, Any] = field(default_factory=dict)
    """The options of the worker in this process."""
    limited: set[str] = field(default_factory=set)
    """The names of the functions that have been given a waiting room, for a worker to declare."""


process = _Process()
_default = RQHost()


def current_host() -> RQHost:
    """The connection that is meant where nothing names one."""
    host = hosts.host_in_use()
    return host if isinstance(host, RQHost) else _default


class _Options(settings.Options, total=False):
    connection: object
    """A Redis client or URL."""
    serializer: object
    job_class: type[rq.job.Job] | str | None
    queue: rq.Queue | str | None


def configure(**options: Unpack[_Options]) -> None:
    """Like ``later_plugins.configure``, with RQ's ``connection``, ``serializer``, ``job_class`` and ``queue``."""
    given: dict[str, Any] = dict(options)
    ours = {name: given.pop(name) for name in _OPTIONS if name in given}
    if isinstance(ours.get("connection"), str):
        ours["connection"] = _connect(ours["connection"].strip())
    settings.configure(**given)
    process.configured = {name: value for name, value in (process.configured | ours).items() if value is not None}
    if ours and not process.working:
        hosts.prefer(_default)


def using(queue: Any) -> AbstractContextManager[None]:
    """In the block, whatever names no connection of its own means this queue's. It takes a connection too."""
    if isinstance(queue, rq.Queue):
        return hosts.using(RQHost(queue=queue))
    if not hasattr(queue, "evalsha"):
        raise ConfigurationError(f"using() takes an RQ queue or a Redis client, not {type(queue).__name__}")
    return hosts.using(RQHost(connection=queue))


@checks_arguments
def call(function: Any, /, *args: Any, **kwargs: Any) -> Call:
    """A call to a function or class method, given as itself or by its dotted name."""
    if isinstance(function, str):
        return Call(current_host(), None, check_name(function, "a function's name").strip(), args, kwargs)
    if decorators.is_flask_job(function):
        host = _flask_host(function.rq, function.queue)
        return Call(host, function.func, importable_name(function.func), args, kwargs)
    name = importable_name(function)
    if decorator := decorators.decorator_of(function):
        return Call(_decorators_host(decorator), function, name, args, kwargs, decorators.options_of(decorator))
    return Call(current_host(), function, name, args, kwargs)


_flask_host = cache(_FlaskHost)


@cache
def _decorators_host(decorator: Any) -> RQHost:
    return RQHost(queue=decorators.queue_of(decorator))
