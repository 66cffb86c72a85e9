"""Threads with a bounded backlog, which are finished at exit and made anew after a fork."""

from __future__ import annotations

import asyncio
import os
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress

unfinished: set[Future[None]] = set()
"""The work of every pool in this process."""


class Pool:
    def __init__(self, max_threads: int, max_backlog: int) -> None:
        self._size = max_threads, max_backlog
        self._by_process: dict[int, _Threads] = {}

    def submit(self, work: Callable[[], None], *, wait: bool) -> Future[None]:
        """``wait`` is false for callers that must not block: an event loop, and the pool's own threads."""
        return self._threads().submit(work, wait)

    def full(self) -> Future[None] | None:
        """While the backlog is full, a future that ends when it next has room."""
        return self._threads().room

    def _threads(self) -> _Threads:
        # Made at first use, which also comes after gevent's patching in a server that preloads the application.
        pid = os.getpid()
        return self._by_process.get(pid) or self._by_process.setdefault(pid, _Threads(*self._size))


class _Threads:
    def __init__(self, max_threads: int, max_backlog: int) -> None:
        self._executor = ThreadPoolExecutor(max_threads, thread_name_prefix="later-after-response")
        self._lock = threading.Lock()
        self._free = max_threads + max_backlog
        self.room: Future[None] | None = None

    def submit(self, work: Callable[[], None], wait: bool) -> Future[None]:
        while room := self._take_place(wait):
            room.result()
        done: Future[None] = Future()
        unfinished.add(done)
        once = threading.Lock()

        def run() -> None:
            if once.acquire(blocking=False):
                try:
                    work()
                finally:
                    self._free_place()
                    unfinished.discard(done)
                    done.set_result(None)

        try:
            self._executor.submit(run)
        except RuntimeError:  # Python is exiting, or is out of threads and may have queued it all the same
            run()
        return done

    def _take_place(self, wait: bool) -> Future[None] | None:
        with self._lock:
            if wait and self.room:
                return self.room
            self._free -= 1
            if self._free == 0:
                self.room = Future()
            return None

    def _free_place(self) -> None:
        with self._lock:
            self._free += 1
            if self._free == 1 and (room := self.room):
                self.room = None
                room.set_result(None)


def finish(work: set[Future[None]]) -> None:
    """Wait until the set is empty. Work that is waited for may add to it."""
    while remaining := [future for future in work.copy() if not future.done()]:
        for future in remaining:
            future.result()


async def finish_async(work: set[Future[None]]) -> None:
    while remaining := [future for future in work.copy() if not future.done()]:
        for future in remaining:
            await until(future)


async def until(future: Future[None]) -> None:
    """Unlike ``asyncio.wrap_future``, it leaves the future alone when cancelled."""
    loop, ended = asyncio.get_running_loop(), asyncio.Event()

    def wake(_: object) -> None:
        with suppress(RuntimeError):  # the loop has closed
            loop.call_soon_threadsafe(ended.set)

    future.add_done_callback(wake)
    await ended.wait()


os.register_at_fork(after_in_child=unfinished.clear)
# These hooks run in reverse, so this one comes before that of concurrent.futures, after which no executor takes work.
# Those of the atexit module come after both, and not at all in a child of multiprocessing.
with suppress(RuntimeError):  # first imported while Python exits
    threading._register_atexit(finish, unfinished)  # type: ignore[attr-defined]
