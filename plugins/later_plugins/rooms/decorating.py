"""Puts a room on a function, and keeps one name to one definition."""

from __future__ import annotations

import functools
import gc
import inspect
import weakref
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ..core.errors import ConfigurationError
from ..core.hosts import ROOMS, adapters
from .arguments import reader

if TYPE_CHECKING:
    from .room import WaitingRoom

named_rooms: dict[str, weakref.WeakSet[WaitingRoom]] = {}


def register(room: WaitingRoom, name: str) -> None:
    def rival() -> str | None:
        ids = (other.rule["id"] for other in named_rooms.get(name, ()))
        return next((rule for rule in ids if rule != room.rule["id"]), None)

    if rival():
        gc.collect()  # a room that nothing uses any more, as after a reload, has no say
    if other := rival():
        raise ConfigurationError(
            f"the waiting room {name!r} is already defined as {other}, and here as {room.rule['id']}: "
            "share one WaitingRoom object, or give this one another name"
        )
    named_rooms.setdefault(name, weakref.WeakSet()).add(room)


def decorate(room: WaitingRoom, target: Any) -> Any:
    hosts = adapters()
    if any(adapter.attach(target, room) for adapter in hosts):
        return target
    if isinstance(target, classmethod | staticmethod):
        return type(target)(decorate(room, target.__func__))
    if not inspect.isfunction(target):
        raise ConfigurationError(f"a waiting room goes on a function or a task, not on {type(target).__name__}")
    declared: tuple[WaitingRoom, ...] = getattr(target, ROOMS, ())
    if any(other is room or (room.name is not None and other.name == room.name) for other in declared):
        raise ConfigurationError(f"{target.__qualname__} is in the same waiting room twice")
    signature = inspect.signature(target)
    for what, option in (("key", room.key), ("cost", room.cost)):
        reader(option, what, signature, target.__qualname__)

    def refuse_ungated() -> None:
        for adapter in hosts:
            adapter.refuse_ungated(target)

    wrapper: Any = functools.wraps(target)(_guarded(target, refuse_ungated))
    wrapper.__signature__ = signature  # Celery checks a sender's arguments against it
    setattr(wrapper, ROOMS, (*declared, room))
    return wrapper


def _guarded(function: Callable[..., Any], guard: Callable[[], None]) -> Callable[..., Any]:
    def call(*args: Any, **kwargs: Any) -> Any:
        guard()
        return function(*args, **kwargs)

    async def call_async(*args: Any, **kwargs: Any) -> Any:
        guard()
        return await function(*args, **kwargs)

    return call_async if inspect.iscoroutinefunction(function) else call
