"""Finds the waiting rooms of a task, however they were put on it."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any

import celery

from later_plugins.core.errors import ConfigurationError
from later_plugins.core.host_api import ROOMS

from .internals import PromiseProxy, Proxy, active_apps, behind, known_task

_OUTER = "_later_outer_rooms"

_unresolved: list[tuple[Any, object]] = []
_shared: dict[str, tuple[object, ...]] = {}


def unwrapped(target: Any) -> Any:
    return behind(target) if isinstance(target, Proxy) else target


def attach(target: object, room: object) -> bool:
    """Put a room on a task, from a decorator above Celery's own."""
    if isinstance(target, Proxy):
        _unresolved.append((target, room))  # touching it would finalize the app while modules are still loading
    elif not inspect.isfunction(target) and issubclass(
        target if isinstance(target, type) else type(target), celery.Task
    ):
        setattr(target, _OUTER, (*getattr(target, _OUTER, ()), room))
    else:
        return False
    return True


def body_of(task: Any) -> Callable[..., Any]:
    """The user's own function, which stays on the class when autoretry, our wrapper or a mock is put on the task."""
    body: Callable[..., Any] = inspect.getattr_static(type(task), "run").__get__(task, type(task))
    return body


def is_limited(name: Any) -> bool:
    """Whether an app in this process has a task of that name with a room."""
    return any((task := known_task(app, name)) and rooms_on(task) for app in list(active_apps()))


def rooms_on(task: Any) -> tuple[Any, ...]:
    task = unwrapped(task)
    while _unresolved:
        proxy, room = _unresolved.pop(0)
        if isinstance(proxy, PromiseProxy):
            attach(unwrapped(proxy), room)
        else:  # shared_task makes one task in every app
            _shared[proxy.name] = (*_shared.get(proxy.name, ()), room)
    listed = _listed(task) if getattr(task, "waiting_rooms", ()) else ()
    return (*getattr(type(task).run, ROOMS, ()), *getattr(task, _OUTER, ()), *_shared.get(task.name, ()), *listed)


def _listed(task: Any) -> tuple[Any, ...]:
    from later_plugins.rooms.room import WaitingRoom

    given = task.waiting_rooms
    rooms = (given,) if isinstance(given, WaitingRoom) else tuple(given)
    if not all(isinstance(room, WaitingRoom) for room in rooms):
        raise ConfigurationError(f"the waiting_rooms of {task.name} must be a list of WaitingRoom objects")
    return rooms
