"""Works out a room's ``key`` and ``cost`` from a job's arguments."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from inspect import BoundArguments, Parameter, Signature
from typing import Any

from ..core.errors import ConfigurationError
from ..core.text import suggest

Reader = Callable[[BoundArguments], Any]
_VARIADIC = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)


def reader(option: object, what: str, signature: Signature, task: str) -> Reader:
    """``option`` is an argument's name, a function of the arguments, or a constant."""
    if isinstance(option, str):
        return _by_name(option, what, signature, task)
    if callable(option):
        return _by_function(option, signature)
    return lambda _: option


def names(option: object) -> list[str]:
    """The arguments that ``option`` asks for by name."""
    if callable(option):
        return _named(_own_signature(option))
    return [option] if isinstance(option, str) else []


def _own_signature(function: Callable[..., Any]) -> Signature:
    try:
        return inspect.signature(function)
    except ValueError:  # a built-in such as str
        return Signature()


def _named(signature: Signature) -> list[str]:
    return [name for name, parameter in signature.parameters.items() if parameter.kind not in _VARIADIC]


def _variadic(signature: Signature, kind: object) -> str | None:
    return next((name for name, parameter in signature.parameters.items() if parameter.kind is kind), None)


def _by_name(name: str, what: str, signature: Signature, task: str) -> Reader:
    known = _named(signature)
    if name in known:
        return lambda bound: bound.arguments[name]
    if rest := _variadic(signature, Parameter.VAR_KEYWORD):
        return lambda bound: bound.arguments[rest][name]
    hint = suggest(name, known) or f"; it has {', '.join(known) or 'none'}"
    raise ConfigurationError(f"{what}={name!r} is not an argument of {task}{hint}")


def _by_function(function: Callable[..., Any], job: Signature) -> Reader:
    """A function that names its parameters as the job does gets them by name, and may leave some out."""
    own = _own_signature(function)
    wanted = _named(own)
    positional_only = any(parameter.kind is Parameter.POSITIONAL_ONLY for parameter in own.parameters.values())
    if not wanted or positional_only or not set(wanted) <= set(_named(job)) or _variadic(own, Parameter.VAR_POSITIONAL):
        return lambda bound: function(*bound.args, **bound.kwargs)
    if not _variadic(own, Parameter.VAR_KEYWORD):
        return lambda bound: function(**{name: bound.arguments[name] for name in wanted})
    return lambda bound: function(**bound.kwargs | {name: bound.arguments[name] for name in _named(job)})
