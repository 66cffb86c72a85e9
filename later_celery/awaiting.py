"""Runs ``async def`` bodies on one event loop for each process, where they still see their own request."""

from __future__ import annotations

import asyncio
import os
import threading
import types
from collections.abc import Awaitable, Generator
from contextvars import ContextVar
from typing import Any

from later_plugins.runtime.loops import Loop

from .internals import task_stack

_job: ContextVar[tuple[Any, Any] | None] = ContextVar("later_awaited_job", default=None)
"""A task and its request."""


class _Loops:
    """A pool of processes runs the loop in the job's own thread, where signals reach it. Threads share one."""

    def __init__(self) -> None:
        self._reset()
        os.register_at_fork(after_in_child=self._reset)

    def _reset(self) -> None:
        self._own, self._starting = Loop(), threading.Lock()
        self._shared: asyncio.AbstractEventLoop | None = None
        self._thread: threading.Thread | None = None

    def run(self, awaitable: Awaitable[Any]) -> Any:
        if threading.current_thread() in (threading.main_thread(), self._thread):
            return self._own.run(_in_request(awaitable))
        future = asyncio.run_coroutine_threadsafe(_caught(awaitable), self._shared_loop())
        try:
            value, error = future.result()
        finally:
            future.cancel()  # a timeout must end the body too
        if error:
            raise error
        return value

    def _shared_loop(self) -> asyncio.AbstractEventLoop:
        with self._starting:
            if self._shared is None:
                self._shared = asyncio.new_event_loop()
                self._shared.set_task_factory(_make_task)
                self._thread = threading.Thread(target=self._shared.run_forever, name="later-loop", daemon=True)
                self._thread.start()
            return self._shared


_loops = _Loops()


def run_to_end(task: Any, awaitable: Awaitable[Any]) -> Any:
    token = _job.set((task, task.request))
    try:
        return _loops.run(awaitable)
    finally:
        _job.reset(token)


async def _caught(awaitable: Awaitable[Any]) -> tuple[Any, BaseException | None]:
    """``SystemExit`` would end the loop, and every other job on it."""
    try:
        return await awaitable, None
    except BaseException as error:
        return None, error


def _make_task(loop: Any, coroutine: Any, **options: Any) -> asyncio.Task[Any]:
    task = asyncio.Task(_in_request(coroutine), loop=loop, **options)
    task.add_done_callback(lambda _: coroutine.close())  # it may have been cancelled before it began
    return task


async def _in_request(awaitable: Awaitable[Any]) -> Any:
    job = _job.get()
    return await (_stepping(_awaited(awaitable), *job) if job else awaitable)


async def _awaited(awaitable: Awaitable[Any]) -> Any:
    return await awaitable


@types.coroutine
def _stepping(coroutine: Any, task: Any, request: Any) -> Generator[Any, Any, Any]:
    """Celery keeps the current request for each thread, so it is put there for each step of the coroutine."""
    step, given = coroutine.send, None
    while True:
        task_stack.push(task)
        task.request_stack.push(request)
        try:
            awaits = step(given)
        except StopIteration as end:
            return end.value
        finally:
            task.request_stack.pop()
            task_stack.pop()
        try:
            step, given = coroutine.send, (yield awaits)
        except BaseException as error:
            step, given = coroutine.throw, error
