"""The async form of a call to the store: the same code, on a thread that stands in for the caller's."""

from __future__ import annotations

import contextvars
import os
import sys
import time
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from functools import cache, partial, wraps
from typing import Any, ParamSpec, TypeVar

from ..core.adapters import registered
from ..core.errors import StoreUnavailable
from .base import retry_timeout, waiting_up_to
from .threads import awaited

T = TypeVar("T")
P = ParamSpec("P")

_THREADS = 32
_outage: str | None = None
"""Why the latest call to end found its store unavailable, if it did."""


@cache
def _pool() -> ThreadPoolExecutor:
    """Our own, so that an outage leaves the loop's executor to the application."""
    return ThreadPoolExecutor(_THREADS, thread_name_prefix="later-send")


os.register_at_fork(after_in_child=_pool.cache_clear)


def async_form(function: Callable[P, T], run: Callable[..., Any] | None = None) -> Callable[P, Coroutine[Any, Any, T]]:
    """A coroutine function with the same parameters, which gives the call to ``run`` or else to ``off_loop``."""

    @wraps(function)
    async def form(*args: P.args, **kwargs: P.kwargs) -> T:
        result: T = await (run or off_loop)(partial(function, *args, **kwargs))
        return result

    form.__name__ += "_async"
    form.__qualname__ += "_async"
    return form


async def off_loop(call: Callable[[], T], undo: Callable[[], object] | None = None) -> T:
    """If the task is cancelled, a call that has not begun is dropped. One that has goes on, and ``undo`` follows it."""
    import asyncio

    future = begin(call)
    after = undo and _as_caller(undo)
    awaited[future] = asyncio.get_running_loop()
    try:
        return await asyncio.wrap_future(future)
    except asyncio.CancelledError:
        if after and not future.cancel():
            future.add_done_callback(lambda done: done.exception() or _pool().submit(after))
        raise
    finally:
        del awaited[future]


def begin(call: Callable[[], T]) -> Future[T]:
    """Have a call made, whether or not anyone waits for it."""
    return _pool().submit(_as_caller(partial(_in_time, call, time.monotonic())))


def _in_time(call: Callable[[], T], asked: float) -> T:
    """In an outage the wait for a thread counts as waiting for the store, or else calls would pile up without end."""
    global _outage
    outage = _outage
    left = retry_timeout.get() - (time.monotonic() - asked if outage else 0)
    if left < 0 < retry_timeout.get():
        raise StoreUnavailable(outage)
    try:
        with waiting_up_to(left):
            result = call()
    except StoreUnavailable as error:
        _outage = str(error)
        raise
    _outage = None
    return result


def _as_caller(call: Callable[[], T]) -> Callable[[], T]:
    """Take along this context, and what the hosts and Django keep by thread."""
    states = [adapter.thread_state() for adapter in registered]

    def run() -> T:
        with ExitStack() as stack:
            if asgiref := sys.modules.get("asgiref.sync"):  # its locals hide from a thread that it did not hand them to
                asgiref._restore_context(contextvars.copy_context())
            stack.callback(_close_databases)
            for state in states:
                stack.enter_context(state)
            return call()

    return partial(contextvars.copy_context().run, run)


def django_connections() -> Any:
    """Those of the calling thread, or ``None`` if the process does not use Django's databases."""
    db = sys.modules.get("django.db")
    return getattr(db, "connections", None) if db and sys.modules["django.conf"].settings.configured else None


def _close_databases() -> None:
    """A sending hook or an eager job may have opened one, and no request ends on this thread."""
    if (connections := django_connections()) is not None:
        connections.close_all()
