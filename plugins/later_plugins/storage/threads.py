"""Blocking waits, awaited."""

from __future__ import annotations

import contextvars
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")

awaited: dict[object, object] = {}
"""The event loop that awaits each wait (by its thread) or sender. The test fixture runs jobs there."""


class Abandoned(Exception):
    """Ends a wait whose task was cancelled."""


async def in_thread(wait: Callable[[Callable[[], None]], T], discard: Callable[[T], object] | None = None) -> T:
    """Run ``wait(check)`` on a thread of its own, since long waits would use up the loop's executor.

    ``check()`` raises once the awaiting task is cancelled. A result that comes too late goes to ``discard``.
    """
    import asyncio

    cancelled = threading.Event()
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def check() -> None:
        if cancelled.is_set():
            raise Abandoned

    def run() -> None:
        try:
            future.set_result(wait(check))
        except BaseException as error:
            future.set_exception(error)

    def clean_up(done: Future[T]) -> None:
        if discard and done.exception() is None:
            discard(done.result())

    thread = threading.Thread(target=contextvars.copy_context().run, args=(run,), name="later-wait", daemon=True)
    awaited[thread] = asyncio.get_running_loop()
    try:
        thread.start()
        return await asyncio.wrap_future(future)
    except asyncio.CancelledError:
        cancelled.set()
        future.add_done_callback(clean_up)
        raise
    finally:
        del awaited[thread]
