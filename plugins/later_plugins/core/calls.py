"""A call: what to run, and which host runs it."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import TYPE_CHECKING, Any, Generic, Literal, Protocol

from .adapters import adapters
from .durations import Duration, milliseconds
from .errors import ConfigurationError, SerializationError
from .host_api import Host
from .jsonvalue import MAX_BITS, MAX_DEPTH
from .text import check_name, refuse_unknown, shown

if TYPE_CHECKING:
    from typing_extensions import TypeVar

    Result = TypeVar("Result", covariant=True, default=Any)  # so that a bare Call or JobHandle is a whole annotation
else:
    from typing import TypeVar

    Result = TypeVar("Result", covariant=True)

MAX_PRIORITY = 255
MAX_TAGS = 100
_MOST_BULK = 64 * 1024 * 1024  # well past what may be stored, since a host may compress it
_CONTAINERS = (dict, list, tuple)


class Named(Protocol):
    """A queue of RQ's or kombu's."""

    @property
    def name(self) -> str: ...


@dataclass(eq=False)
class Call(Generic[Result]):
    host: Host = field(repr=False)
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
    purpose: Literal["send", "fire", "repeat", "check"] = field(default="send", repr=False)
    """To ``fire`` is to send from a pump, where no key or cost function may run. To ``repeat``, the message is for
    many runs and so joins no trace. To ``check``, no sending hook may run."""

    def set(
        self,
        *,
        queue: str | Named | None = None,
        retries: int | None = None,
        timeout: Duration | None = None,
        priority: int | None = None,
        tags: str | Iterable[str] | None = None,
        **options: Any,
    ) -> Call[Result]:
        """A copy with these options. Any others are the host's own."""
        options.update(queue=queue, retries=retries, timeout=timeout, priority=priority, tags=tags)
        given = {name: value for name, value in options.items() if value is not None}
        ours = {name: read(given.pop(name)) for name, read in _READERS.items() if name in given}
        return replace(self, options={**self.options, **given}, **ours)

    def settled(self) -> Call:
        """The call as it stands now. One that was made before any app goes to the app that has come since."""
        return self.host.settled(self)

    def with_first(self, argument: object) -> Call:
        """A copy that is called with ``argument`` in front of its own."""
        return self if self.immutable else replace(self, args=(argument, *self.args))

    def is_sent_as(self, task: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> bool:
        """Whether the sending hooks left its task and arguments alone. If not, only a worker can tell its rooms."""
        if task != self.task or len(args) != len(self.args) or kwargs.keys() != self.kwargs.keys():
            return False
        pairs = (*zip(args, self.args, strict=True), *((kwargs[name], own) for name, own in self.kwargs.items()))
        return all(sent is own for sent, own in pairs)


class NotSent(ConfigurationError):
    """The application's own sending code returned without sending the job."""

    @classmethod
    def by(cls, methods: str, call: Call) -> NotSent:
        return cls(
            f"an override of {methods} returned without sending {call.task}, so there is no job to keep. If it waits "
            "for a transaction, send the call once that has committed"
        )


def overrides(target: object, base: type, method: str) -> list[Any]:
    """The versions of a host's method that the application has put in front of ``base``'s."""
    owners = [target, *(kind for kind in type(target).__mro__ if kind not in base.__mro__)]
    return [vars(owner)[method] for owner in owners if method in getattr(owner, "__dict__", ())]


def refuse_mistyped(call: Call, known: Iterable[str], where: str, *, open_ended: bool) -> None:
    """If the application has hooks that may read options of their own, only a near miss of a known one is refused."""
    names = sorted({*known, *_READERS})
    unknown = [name for name in call.options if name not in names]
    if open_ended:
        import difflib

        unknown = [name for name in unknown if difflib.get_close_matches(name.lower(), names, cutoff=0.8)]
    refuse_unknown(unknown, names, where)


def _whole(value: object, what: str, least: int, most: int) -> int:
    if isinstance(value, bool) or not isinstance(value, int) or not least <= value <= most:
        raise ConfigurationError(f"{what}={shown(value)} must be a whole number from {least} to {most:,}")
    return value


def _tags(given: object) -> tuple[str, ...]:
    tags = given if isinstance(given, Iterable) and not isinstance(given, str | Mapping) else [given]
    names = tuple(check_name(tag, "a tag") for tag in islice(tags, MAX_TAGS + 1))
    if len(names) > MAX_TAGS:
        raise ConfigurationError(f"a call takes at most {MAX_TAGS} tags")
    return names


_READERS: dict[str, Any] = {
    "queue": lambda queue: check_name(getattr(queue, "name", queue), "queue"),
    "retries": lambda retries: _whole(retries, "retries", 0, 1_000_000),
    "timeout": lambda timeout: milliseconds(timeout, "timeout", positive=True),
    "priority": lambda priority: _whole(priority, "priority", -MAX_PRIORITY, MAX_PRIORITY),
    "tags": _tags,
}


def as_call(value: object) -> Call:
    """Accept a call, or whatever a host takes for one."""
    if isinstance(value, Call):
        return _bounded(value.settled())
    for adapter in adapters():
        if (converted := adapter.as_call(value)) is not None:
            return _bounded(converted.settled())
    hint = "call(task, ...), not the task itself" if callable(value) else "call(task, ...)"
    raise ConfigurationError(f"expected a call, but got {type(value).__name__}: write {hint}")


def _bounded(call: Call) -> Call:
    """Refuse arguments on which a host's serializer would run out of stack, time or memory."""
    sizes: dict[object, int] = {}
    bulk = 0
    for part in (call.args, call.kwargs, call.options):
        if part:
            bulk += _bulk(call, part, 1, sizes)
    if bulk > _MOST_BULK:
        raise SerializationError(f"the arguments of {call.task} take more than 12 MiB: pass a reference")
    return call


def _bulk(call: Call, container: Any, depth: int, sizes: dict[object, int]) -> int:
    """The least that it takes to write out. A part counts each time that it is held, and is walked once a level."""
    if depth >= MAX_DEPTH:
        raise SerializationError(
            f"an argument of {call.task} is nested more than {MAX_DEPTH - 2} levels deep: flatten it"
        )
    size = len(container)
    sizes[id(container)] = 0  # whether it may contain itself is for the serializer to say
    for item in container.values() if isinstance(container, dict) else container:
        if size > _MOST_BULK:
            break
        if isinstance(item, (str, bytes)):
            size += len(item)
        elif isinstance(item, _CONTAINERS):
            known = sizes.get(id(item), sizes.get((id(item), depth + 1)))
            size += _bulk(call, item, depth + 1, sizes) if known is None else known
        elif isinstance(item, int) and item.bit_length() > MAX_BITS:
            raise SerializationError(f"an argument of {call.task} holds an integer of more than 4,200 digits")
    del sizes[id(container)]
    sizes[id(container), depth] = size
    return size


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
