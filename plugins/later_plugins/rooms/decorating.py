"""Puts a room on a function, and keeps one name to one definition."""

from __future__ import annotations

import functools
import gc
import inspect
import weakref
from collections.abc import Callable
from contextlib import nullcontext
from types import MethodType
from typing import TYPE_CHECKING, Any

from ..core.adapters import adapters
from ..core.errors import ConfigurationError
from ..core.host_api import ROOMS
from .arguments import reader
from .entries import Admission, Entry, current_entry
from .task_rooms import GUARDS, Guard, TaskRooms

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

    guard, known = Guard(signature), dict[tuple[str, bool], TaskRooms]()
    takes_receiver = next(iter(signature.parameters), None) in ("self", "cls")

    def admission(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Admission | None:
        ungated = [adapter.runs_ungated(target) for adapter in hosts]
        if (outer := current_entry() or (Entry() if any(ungated) else None)) is None:
            return None
        if guard in outer.unpassed:  # a job on its way in, whose start is charged and should not wait
            return Admission(outer, outer.rooms, guard, args, kwargs)
        # A room with no name has the task's, if the task's own decorator is entered again.
        own = guard in outer.rooms.guards
        name = outer.rooms.task if own else f"{target.__module__}.{target.__qualname__}"
        is_method = bool(args) and (outer.rooms.is_method if own else takes_receiver)
        body = MethodType(wrapper, args[0]) if is_method and args[0] is not None else wrapper
        if (name, is_method) not in known:
            known[name, is_method] = TaskRooms((*declared, room), body, name)
        return Admission(outer, known[name, is_method].bound_like(body), guard, args, kwargs)

    wrapper: Any = functools.wraps(target)(_guarded(target, admission))
    wrapper.__signature__ = signature  # Celery checks a sender's arguments against it
    setattr(wrapper, ROOMS, (*declared, room))
    setattr(wrapper, GUARDS, (*getattr(target, GUARDS, ()), guard))
    return wrapper


def _guarded(function: Callable[..., Any], admission: Callable[[Any, Any], Admission | None]) -> Callable[..., Any]:
    def call(*args: Any, **kwargs: Any) -> Any:
        found = admission(args, kwargs)
        with found.blocking() if found else nullcontext():
            return function(*args, **kwargs)

    async def call_async(*args: Any, **kwargs: Any) -> Any:
        found = admission(args, kwargs)
        async with found.awaited() if found else nullcontext():
            return await function(*args, **kwargs)

    return call_async if inspect.iscoroutinefunction(function) else call
