"""The rooms of one task, and what each of its jobs needs from them."""

from __future__ import annotations

import copy
import hashlib
import inspect
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ..core.calls import Call
from ..core.errors import ConfigurationError
from ..core.host_api import Host
from ..core.secrets import secrets_of
from ..core.text import escape
from ..storage.current import current_store
from .arguments import names, reader
from .definition import UNPLACED, amount, limit_id

if TYPE_CHECKING:
    from .room import WaitingRoom

GUARDS = "_later_guards"
"""The attribute in which a decorated function carries its guards, innermost first."""


@dataclass(eq=False)
class Guard:
    """One use of a room as a function's decorator."""

    signature: inspect.Signature


class Gatherer(ABC):
    """What ``@coalesce`` declares among a task's rooms."""

    name = None

    @abstractmethod
    def task_rooms(self, declared: tuple[Any, ...], function: Any, task: str) -> TaskRooms: ...


class TaskRooms:
    gathers = False
    """Whether the task has ``@coalesce``."""
    receiver: object = None
    """The ``self`` of a body that is a method."""

    def __init__(self, declared: tuple[Any, ...], function: Callable[..., Any] | None, task: str) -> None:
        rooms: tuple[WaitingRoom, ...] = tuple(room for room in declared if not isinstance(room, Gatherer))
        self.declared, self.rooms, self.task = declared, rooms, task
        self.guards: tuple[Guard, ...] = getattr(function, GUARDS, ())
        self.is_method = inspect.ismethod(function)
        self.secrets = secrets_of(function)
        self._body_name = getattr(function, "__name__", None)
        unnamed = [room for room in rooms if room.name is None]
        self.names = {room: room.name for room in rooms if room.name is not None}
        self.names |= {room: f"{task}#{n}" if n > 1 else task for n, room in enumerate(unnamed, start=1)}
        if len(set(self.names.values())) < len(rooms):
            raise ConfigurationError(f"{task} is in the same waiting room twice")
        ordered = sorted(rooms, key=self.names.__getitem__)
        self.definitions = {escape(self.names[room]): room.rule for room in ordered}
        self.rules = {f"{name} {rule['id']}" for name, rule in self.definitions.items()}

        self._reads_arguments = any(room.reads_arguments for room in rooms)
        self._has_functions = any(callable(room.key) or callable(room.cost) for room in rooms)
        self.waits_for_arguments = self._reads_arguments and bool(self.guards)
        """Whether only the innermost guard can tell the key and cost: anything above it may change the arguments."""
        self._signature, self._reads_receiver = self._signature_of(function)
        self._readers = [
            (room, reader(room.key, "key", self._signature, task), reader(room.cost, "cost", self._signature, task))
            for room in ordered
        ]
        sources = [(self.names[room], _source(room.key), _source(room.cost)) for room in ordered]
        self.digest = hashlib.blake2s(repr(sources).encode(), digest_size=6).hexdigest()
        """A job that its own process has placed is placed again only when this changes, as with a deploy."""

    def __bool__(self) -> bool:
        return bool(self.declared)

    @property
    def label(self) -> str:
        return ", ".join(self.names.values())

    def bound_like(self, function: Callable[..., Any]) -> TaskRooms:
        """For one object's method. The original is kept for as long as its class, and must not keep the object."""
        if not self.is_method:
            return self
        bound = copy.copy(self)
        bound.receiver = getattr(function, "__self__", None)
        return bound

    def overrides(self, other: TaskRooms) -> bool:
        """Whether the other's body is another version of the same method, on the same object."""
        same_method = self.is_method and self.receiver is other.receiver and self._body_name == other._body_name
        return same_method and set(self.guards).isdisjoint(other.guards) and self.task != other.task

    def needs(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> list[dict[str, Any]]:
        """The job's (limit, cost) pairs. Raises ``ConfigurationError`` if they cannot be worked out."""
        if self._reads_arguments:
            return self._read_needs(args, kwargs)
        return [need.copy() for need in self._fixed_needs]

    @cached_property
    def _fixed_needs(self) -> list[dict[str, Any]]:
        return self._read_needs((), {})

    def _read_needs(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> list[dict[str, Any]]:
        needs, name = [], ""
        args = (self.receiver, *args) if self._reads_receiver else args
        try:
            bound = self._signature.bind(*args, **kwargs)
            bound.apply_defaults()
            for room, key, cost in self._readers:
                name = f" {self.names[room]!r}"
                limit = limit_id(self.names[room], key(bound), room.key is not None)
                needs.append({"limit": limit, "cost": amount(cost(bound), "cost")})
        except Exception as error:
            cause = str(error) if isinstance(error, ConfigurationError) else f"{type(error).__name__}: {error}"
            message = f"the waiting room{name} cannot work out this job's key and cost: {cause}"
            raise ConfigurationError(message) from error
        return needs

    def guess(self, args: Sequence[Any], kwargs: Mapping[str, Any], *, may_run_functions: bool) -> dict[str, Any]:
        """What a draft carries for the gate. The job's own process has the last word, on the body's arguments."""
        if not self.rooms:
            return {}
        needs = [{"limit": f"{UNPLACED}{room}:", "cost": 0} for room in self.definitions]
        if may_run_functions or not self._has_functions:
            with suppress(ConfigurationError):
                needs = self.needs(args, kwargs)
        return {"needs": needs, "rooms": self.definitions}

    def _signature_of(self, function: Any) -> tuple[inspect.Signature, bool]:
        """The body's. A method's first parameter is left out unless a key or a cost names it."""
        if not self._reads_arguments:
            return inspect.Signature(), False
        whole = self.guards[0].signature if self.guards else inspect.signature(getattr(function, "__func__", function))
        parameters = list(whole.parameters.values())
        if not (self.is_method and parameters) or parameters[0].kind is inspect.Parameter.VAR_POSITIONAL:
            return whole, False
        first, *rest = parameters
        if any(first.name in names(option) for room in self.rooms for option in (room.key, room.cost)):
            return whole, True
        return whole.replace(parameters=rest), False


def _source(option: object) -> object:
    return "function" if callable(option) else option


NO_ROOMS = TaskRooms((), None, "")
_known: weakref.WeakKeyDictionary[Any, dict[str, TaskRooms]] = weakref.WeakKeyDictionary()


def rooms_of(host: Host, target: Any, task: str) -> TaskRooms:
    declared = host.declarations(target)
    if not declared:
        return NO_ROOMS
    by_name = _known.setdefault(getattr(target, "__func__", target), {})
    function = host.signature_of(target)
    if task not in by_name or by_name[task].declared != declared:
        make = next((each.task_rooms for each in declared if isinstance(each, Gatherer)), TaskRooms)
        by_name[task] = make(declared, function, task)
    return by_name[task].bound_like(function)


def prepare(call: Call) -> dict[str, Any]:
    """Sends a job straight to its lane."""
    if call.target is None:
        return {}
    rooms = rooms_of(call.host, call.target, call.task)
    for room in rooms.rooms:
        room.stores.add(current_store(call.host))
    return rooms.guess(call.args, call.kwargs, may_run_functions=call.purpose in ("send", "repeat"))
