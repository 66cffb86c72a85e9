"""``@coalesce`` as its users see it."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NoReturn

from ..core.adapters import adapters
from ..core.durations import Duration, milliseconds
from ..core.errors import ConfigurationError
from ..core.host_api import ROOMS
from ..core.text import refuse_unknown, shown
from ..rooms.definition import describe_rule
from ..rooms.entries import current_entry
from ..rooms.task_rooms import Gatherer, TaskRooms
from .calls import Items, gathered
from .item_rooms import ItemRooms

MAX_SIZE = 10_000

_inside: ContextVar[tuple[Coalesce, ...]] = ContextVar("later_coalescing", default=())


def coalesce(
    *misplaced: NoReturn,
    size: int = 100,
    wait: Duration = "1s",
    key: str | Callable[[Any], object] | None = None,
    **unknown: NoReturn,  # like ``misplaced``, taken only to be refused with a hint
) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Run many jobs in one call: each is sent with one item, and the body gets a list of up to ``size`` of them.

    A call goes when ``size`` items of one ``key`` wait, or the oldest has waited ``wait``. The body returns ``None``,
    or a result or an exception for each item.
    """
    refuse_unknown(unknown, ("size", "wait", "key"), "@coalesce")
    if misplaced:
        raise ConfigurationError('@coalesce takes its options by keyword: @coalesce(size=100, wait="2s")')
    if isinstance(size, bool) or not isinstance(size, int) or not 1 <= size <= MAX_SIZE:
        raise ConfigurationError(f"size={shown(size)} must be a whole number from 1 to {MAX_SIZE:,}")
    if not (key is None or isinstance(key, str) or callable(key)):
        raise ConfigurationError(f"key={shown(key)} must be a function of one item, or the name of an item's field")
    longest = milliseconds(wait, "wait")
    return lambda function: Coalesce(function, size, longest, key).wrapper


class Coalesce(Gatherer):
    """One use of the decorator."""

    def __init__(self, function: Any, size: int, wait: int, key: str | Callable[[Any], object] | None) -> None:
        self.size, self.wait, self.key = size, wait, key
        self.parameter = _parameter_of(function)
        self._receivers = list(inspect.signature(function).parameters).index(self.parameter)
        self._function = function
        self.wrapper = functools.wraps(function)(self._wrapped())
        vars(self.wrapper)["__signature__"] = inspect.signature(function)  # which Celery checks arguments against
        setattr(self.wrapper, ROOMS, (*getattr(function, ROOMS, ()), self))
        self._hosts = adapters()
        for adapter in self._hosts:
            adapter.attach(function, self)

    def task_rooms(self, declared: tuple[Any, ...], function: Any, task: str) -> TaskRooms:
        return ItemRooms(self, declared, function, task)

    def rule(self, keyed: bool) -> dict[str, Any]:
        """That of the room in which the items gather."""
        rule = {"size": self.size, "wait": self.wait, "keyed": keyed, "window": "sliding"}
        return rule | {"id": describe_rule(rule)}

    def item_of(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        """Given a job's arguments."""
        if len(args) == 1 and not kwargs:
            return args[0]
        if not args and list(kwargs) == [self.parameter]:
            return kwargs[self.parameter]
        raise ConfigurationError(
            f"{self._function.__qualname__} has @coalesce, so each job takes exactly one argument, its item: "
            "put the others in the item"
        )

    def _wrapped(self) -> Callable[..., Any]:
        function = self._function

        def call(*args: Any, **kwargs: Any) -> Any:
            if (items := self._items(args, kwargs)) is None:
                return function(*args, **kwargs)
            with self._running(items):
                items.keep(function(*(args if kwargs else args[:-1]), list(items.values)))
            return items.own_result()

        async def call_async(*args: Any, **kwargs: Any) -> Any:
            if (items := self._items(args, kwargs)) is None:
                return await function(*args, **kwargs)
            with self._running(items):
                items.keep(await function(*(args if kwargs else args[:-1]), list(items.values)))
            return items.own_result()

        return call_async if inspect.iscoroutinefunction(function) else call

    @contextmanager
    def _running(self, items: Items) -> Iterator[None]:
        token = _inside.set((*_inside.get(), self))
        try:
            with items.in_body():
                yield
        finally:
            _inside.reset(token)

    def _items(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Items | None:
        """``None`` for a direct call, whose caller has passed a list."""
        if self in _inside.get():
            return None
        entry = current_entry()
        if entry and (items := gathered.get(entry)) and getattr(entry.rooms, "coalesce", None) is self:
            return None if items.running else items
        own = inspect.unwrap(self._function)
        bodies = filter(None, (adapter.running_body() for adapter in self._hosts))
        if all(inspect.unwrap(getattr(body, "__func__", body)) is not own for body in bodies):
            return None
        # A job that has no others to go with, as an eager one.
        return Items(own.__qualname__, [self.item_of(args[self._receivers :], kwargs)])


def _parameter_of(function: Any) -> str:
    """The name under which a body takes its items."""
    if not inspect.isfunction(function):
        raise ConfigurationError("@coalesce goes on the function itself: put it below @app.task, @job or @classmethod")
    name = function.__qualname__
    if any(isinstance(each, Coalesce) for each in getattr(function, ROOMS, ())):
        raise ConfigurationError(f"{name} has @coalesce twice")
    parameters = list(inspect.signature(function).parameters.values())
    if len(parameters) > 1 and parameters[0].name in ("self", "cls", "task"):
        parameters = parameters[1:]
    if not parameters or parameters[0].kind > inspect.Parameter.POSITIONAL_OR_KEYWORD or _require_more(parameters):
        raise ConfigurationError(f"with @coalesce, {name} must take one argument, the list of items: def f(items)")
    return parameters[0].name


def _require_more(parameters: list[inspect.Parameter]) -> bool:
    return any(
        each.default is each.empty and each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
        for each in parameters[1:]
    )
