"""One callback, and how it runs with its hooks."""

from __future__ import annotations

import asyncio
import inspect
import logging
import threading
import time
from collections.abc import Awaitable, Callable, Coroutine
from concurrent import futures
from contextlib import suppress
from contextvars import copy_context
from functools import partial
from typing import Any

from ..core.errors import ConfigurationError
from . import frameworks
from .options import Options

log = logging.getLogger("later")

Invoke = Callable[[Callable[[], Any]], Awaitable[None]]
Loop = asyncio.AbstractEventLoop | None


class Callback:
    def __init__(self, target: Any, args: tuple[Any, ...], kwargs: dict[str, Any], inline: bool) -> None:
        self._coroutine = target if inspect.iscoroutine(target) else None
        if self._coroutine and (args or kwargs):
            self.discard()
            raise ConfigurationError("a coroutine has its arguments already: write after_response(function, arguments)")
        if not (self._coroutine or callable(target)):
            raise ConfigurationError(
                f"after_response() needs a function, but got {type(target).__name__}: "
                "write after_response(function, arguments...), without calling the function"
            )
        if inspect.isgeneratorfunction(target) or inspect.isasyncgenfunction(target):
            raise ConfigurationError("after_response() got a generator function, whose body a call would not run")
        self.name = getattr(target, "__qualname__", type(target).__name__)  # a repr could show arguments
        self.inline = inline
        self.is_async = bool(self._coroutine) or inspect.iscoroutinefunction(target)
        self.context = copy_context()
        self._function: Callable[[], Any] = (lambda: target) if self._coroutine else partial(target, *args, **kwargs)
        self._restore = django.capture() if (django := frameworks.django()) else None

    def discard(self) -> None:
        if self._coroutine:
            self._coroutine.close()

    def run(self, options: Options, loop: Loop, catch: type[BaseException]) -> None:
        """Run to the end in this thread. Coroutines go to ``loop``, where the application's connections live."""

        async def invoke(function: Callable[[], Any]) -> None:
            if inspect.isawaitable(result := function()):
                _complete(result, loop)

        def steps() -> None:
            if self._restore:
                self._restore()
            with suppress(StopIteration):  # nothing in it suspends, so it needs no loop
                self._steps(options, invoke, catch).send(None)

        self.context.run(steps)

    async def run_async(self, options: Options) -> None:
        """Run to the end in this task."""

        async def invoke(function: Callable[[], Any]) -> None:
            on_loop = function is self._function or inspect.iscoroutinefunction(function)
            if inspect.isawaitable(result := function() if on_loop else await asyncio.to_thread(function)):
                await result

        tokens = [variable.set(value) for variable, value in self.context.items()]
        try:
            await self._steps(options, invoke, Exception)
        finally:
            for token in tokens:
                token.var.reset(token)

    async def _steps(self, options: Options, invoke: Invoke, catch: type[BaseException]) -> None:
        async def hook(name: str, function: Callable[[], Any]) -> None:
            try:
                await invoke(function)
            except catch:
                log.exception("%s failed for the after-response callback %s", name, self.name)

        try:
            await invoke(self._function)
        except catch as error:
            if options.on_error:
                await hook("on_error", partial(options.on_error, error))
            else:
                log.exception("the after-response callback %s failed", self.name)
        if options.after_each:
            await hook("after_each", options.after_each)


def on_event_loop() -> bool:
    """Under gevent, every greenlet sees the loop that one of them runs; the loop knows which."""
    loop, me = _running_loop(), threading.get_ident()
    return loop is not None and getattr(loop, "_thread_id", me) == me


def _running_loop() -> Loop:
    try:
        return asyncio.get_running_loop()
    except RuntimeError:
        return None


def _complete(awaitable: Awaitable[Any], loop: Loop) -> None:
    async def wait() -> None:
        try:
            await awaitable
        except SystemExit as error:  # it would stop the server's loop
            raise RuntimeError("the callback called exit()") from error

    loop = loop if loop and loop.is_running() else None
    while _running_loop() and not on_event_loop():  # greenlets must take turns at running a loop
        time.sleep(0.01)
    if django := frameworks.django():
        django.complete(wait, loop)
    elif loop:
        _complete_on(loop, wait())
    else:
        asyncio.run(wait())


def _complete_on(loop: asyncio.AbstractEventLoop, coroutine: Coroutine[Any, Any, None]) -> None:
    future = asyncio.run_coroutine_threadsafe(coroutine, loop)
    ended = futures.Future[None]()
    future.add_done_callback(lambda _: ended.set_result(None))  # futures.wait does not see a task's cancellation
    while not futures.wait([ended], timeout=1).done:
        if not (loop.is_running() or future.done()):
            raise RuntimeError("the request's event loop stopped before the callback had finished")
    future.result()
