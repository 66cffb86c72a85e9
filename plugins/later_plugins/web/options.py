"""The options that every middleware takes."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any, TypedDict

from ..core.errors import ConfigurationError
from ..core.text import refuse_unknown
from .pool import Pool

_INLINE_THREADS = 40


class Given(TypedDict, total=False):
    on_error: Callable[[BaseException], object] | None
    after_each: Callable[[], object] | None
    inline_by_default: bool
    max_threads: int
    max_backlog: int


class Options:
    """One middleware's hooks and threads."""

    def __init__(self, where: str, /, **given: Any) -> None:
        refuse_unknown(given, Given.__annotations__, where)
        self.on_error = _hook(given.get("on_error"), "on_error", "error")
        self.after_each = _hook(given.get("after_each"), "after_each")
        self.inline_by_default = flag(given.get("inline_by_default", False), "inline_by_default")
        backlog = _count(given.get("max_backlog", 500), "max_backlog", 0)
        self.pool = Pool(_count(given.get("max_threads", 5), "max_threads", 1), backlog)
        self.inline_pool = Pool(_INLINE_THREADS, backlog)
        """Where a request's task runs its inline functions, which would block the event loop."""


def flag(value: object, what: str) -> bool:
    if not isinstance(value, bool):
        raise ConfigurationError(f"{what}={value!r} must be True or False")
    return value


def _count(value: object, what: str, least: int) -> int:
    if isinstance(value, str) and value.strip().isdecimal():
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, int) or value < least:
        raise ConfigurationError(f"{what}={value!r} must be a whole number, {least} or more")
    return value


def _hook(hook: object, what: str, *parameters: str) -> Callable[..., object] | None:
    if hook is None:
        return None
    if not callable(hook):
        raise ConfigurationError(f"{what} must be a function, not {type(hook).__name__}")
    try:
        inspect.signature(hook, follow_wrapped=False).bind(*parameters)
    except ValueError:  # some built-in functions have no signature
        pass
    except TypeError as error:
        raise ConfigurationError(f"{what} is called as {what}({', '.join(parameters)}), but: {error}") from None
    return hook
