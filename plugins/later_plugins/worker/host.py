"""Plain Python as a host."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from types import FunctionType
from typing import TYPE_CHECKING, Any

from ..core.adapters import register
from ..core.call_types import checks_arguments
from ..core.calls import Call, importable_name
from ..core.errors import ConfigurationError
from ..core.host_api import Adapter, Host, Storage
from ..core.messages import Message, Outgoing, Route
from ..core.settings import settings
from ..core.text import check_name
from ..jobs.record import LOCAL
from ..jobs.running import running
from ..storage.current import DEFAULT_FILE
from . import templates

if TYPE_CHECKING:
    from ..core.drivers import Driver, Sandbox


@lru_cache(1_024)
def _route(broker_name: str | None, queue: str | None) -> Route:
    return Route(LOCAL + (broker_name or "own").replace("|", "%7C"), queue.strip() if queue else "default")


class LocalHost(Host):
    """Its jobs never leave the store, so there is nothing to publish and nothing that a broker could lose."""

    @property
    def broker(self) -> str:
        return _route(settings().broker_name, None).broker

    @property
    def last_resort(self) -> bool:
        return True

    def own_call(self, function: Callable[..., Any], *args: Any) -> Call:
        return Call(self, function, importable_name(function), args)

    def storage(self) -> Storage:
        return Storage(DEFAULT_FILE)

    def serialize(self, call: Call, job_id: str) -> Message:
        route = _route(settings().broker_name, call.queue)
        return Message(call.task, route, templates.dumps(call), call.priority or 0, redelivers=True)

    def publish(self, jobs: Sequence[Outgoing]) -> Mapping[str, Exception]:
        return {}


class LocalAdapter(Adapter):
    name = "local"

    def __init__(self) -> None:
        self.limited: set[str] = set()
        """The names of the functions that have been given a waiting room, for a worker to declare."""

    def default(self) -> LocalHost:
        return host

    def in_job(self) -> bool:
        return running.get() is not None

    def attach(self, target: object, room: object) -> bool:
        if inspect.isfunction(target) and "<" not in target.__qualname__:
            self.limited.add(f"{target.__module__}.{target.__qualname__}")
        return False

    def driver(self, sandbox: Sandbox) -> Driver:
        from .testing import LocalDriver

        return LocalDriver(host, sandbox)


host = LocalHost()
adapter = LocalAdapter()
register(adapter)


@checks_arguments
def call(function: Any, /, *args: Any, **kwargs: Any) -> Call:
    """A call to a function, class method or ``async def``, given as itself or by its dotted name."""
    if isinstance(function, str):
        return Call(host, None, check_name(function, "a function's name").strip(), args, kwargs)
    name = _name_of_function(function) if type(function) is FunctionType else _name_of(function)
    return Call(host, function, name, args, kwargs)


def _name_of(function: Any) -> str:
    name = importable_name(function)
    if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
        raise ConfigurationError(f"{name} is a generator, so calling it would run nothing: return a list instead")
    return name


_name_of_function = lru_cache(1_024)(_name_of)
