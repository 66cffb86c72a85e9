"""A call: what to run, and which host runs it."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from . import hosts
from .durations import milliseconds
from .errors import ConfigurationError
from .text import check_name

MAX_PRIORITY = 255


@dataclass(frozen=True, eq=False)
class Call:
    host: hosts.Host = field(repr=False)
    target: Any = field(repr=False)
    """The task or function, or ``None`` when only its name is known."""
    task: str
    args: tuple[Any, ...] = ()
    kwargs: Mapping[str, Any] = field(default_factory=dict)
    options: Mapping[str, Any] = field(default_factory=dict)
    """Options that go to the host as they are."""
    queue: str | None = None
    retries: int | None = None
    timeout: int | None = None
    priority: int | None = None
    tags: tuple[str, ...] = ()
    immutable: bool = False

    def set(self, **options: Any) -> Call:
        """A copy with ``queue``, ``retries``, ``timeout``, ``priority``, ``tags`` or any of the host's own options."""
        given = {name: value for name, value in options.items() if value is not None}
        ours = {name: read(given.pop(name)) for name, read in _READERS.items() if name in given}
        return replace(self, options={**self.options, **given}, **ours)

    def with_first(self, argument: object) -> Call:
        """A copy that is called with ``argument`` in front of its own."""
        return self if self.immutable else replace(self, args=(argument, *self.args))


def _whole(value: object, what: str, least: int, most: int) -> int:
    if isinstance(value, bool) or not isinstance(value, int) or not least <= value <= most:
        raise ConfigurationError(f"{what}={value!r} must be a whole number from {least} to {most:,}")
    return value


_READERS: dict[str, Any] = {
    "queue": lambda queue: check_name(getattr(queue, "name", queue), "queue"),
    "retries": lambda retries: _whole(retries, "retries", 0, 1_000_000),
    "timeout": lambda timeout: milliseconds(timeout, "timeout", positive=True),
    "priority": lambda priority: _whole(priority, "priority", -MAX_PRIORITY, MAX_PRIORITY),
    "tags": lambda tags: tuple(check_name(tag, "a tag") for tag in ([tags] if isinstance(tags, str) else tags)),
}


def as_call(value: object) -> Call:
    """Accept a call, or whatever a host takes for one."""
    if isinstance(value, Call):
        return value
    for adapter in hosts.adapters():
        if (converted := adapter.as_call(value)) is not None:
            return converted
    hint = "call(task, ...), not the task itself" if callable(value) else "call(task, ...)"
    raise ConfigurationError(f"expected a call, but got {type(value).__name__}: write {hint}")


def importable_name(function: Any) -> str:
    """The dotted name by which a worker can import a function or class method."""
    if not inspect.isroutine(function):
        raise ConfigurationError(f"{type(function).__name__} is not a function: write call(function, arguments...)")
    owner = function.__self__ if inspect.ismethod(function) else None
    if owner is not None and not inspect.isclass(owner):
        raise ConfigurationError(f"{function.__qualname__} is bound to an object: use a function or a class method")
    module = (owner or function).__module__
    path = f"{owner.__qualname__}.{function.__name__}" if owner else function.__qualname__
    if "<" in path:
        kind = "a lambda" if "<lambda>" in path else "defined inside another function"
        raise ConfigurationError(f"no worker could import {path}, which is {kind}: define it at the top of a module")
    if module == "__main__":
        raise ConfigurationError(f"no worker could import {path} from __main__: move it to a module and import it")
    found: Any = sys.modules.get(module)
    for part in path.split("."):
        found = getattr(found, part, None)
    if found is None:
        raise ConfigurationError(f"no worker could import {module}.{path}: the module has no such name")
    return f"{module}.{path}"
