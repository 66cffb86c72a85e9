"""Keeps an async test's event loop and its jobs apart, on one thread."""

from __future__ import annotations

import asyncio
import sys
from collections.abc import Callable, Iterator
from concurrent import futures
from contextlib import ExitStack, closing, contextmanager
from typing import TypeVar

from ..storage.threads import Abandoned

T = TypeVar("T")


@contextmanager
def no_running_loop() -> Iterator[None]:
    """Set the test's loop aside, since a worker has none.

    Another thread would have none either, but would not see the test's database connection and its transaction.
    """
    with ExitStack() as undo:
        if loop := asyncio._get_running_loop():
            if task := asyncio.current_task():
                asyncio._leave_task(loop, task)
                undo.callback(asyncio._enter_task, loop, task)
            asyncio._set_running_loop(None)
            undo.callback(asyncio._set_running_loop, loop)
            asyncio.set_event_loop(undo.enter_context(closing(asyncio.new_event_loop())))
            undo.callback(asyncio.set_event_loop, loop)
            if sniffio := sys.modules.get("sniffio"):  # where anyio notes that a loop is running
                undo.callback(sniffio.current_async_library_cvar.reset, sniffio.current_async_library_cvar.set(None))
        yield


def call_on(loop: asyncio.AbstractEventLoop, function: Callable[[], T]) -> T:
    """From another thread, have the loop's thread call ``function``."""
    future: futures.Future[T] = futures.Future()

    def call() -> None:
        try:
            future.set_result(function())
        except BaseException as error:
            future.set_exception(error)

    loop.call_soon_threadsafe(call)
    while not futures.wait([future], 0.1).done:
        if loop.is_closed():
            raise Abandoned
    return future.result()
