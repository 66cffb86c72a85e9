"""The event loop on which a process runs its ``async def`` jobs."""

from __future__ import annotations

import contextvars
from collections.abc import Awaitable
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import asyncio


class Loop:
    """One event loop for all of a process's jobs, so that clients and pools made by one can serve the next."""

    def __init__(self) -> None:
        self._loop: asyncio.AbstractEventLoop | None = None

    def run(self, awaitable: Awaitable[Any]) -> Any:
        import asyncio

        try:
            asyncio.get_running_loop()
        except RuntimeError:
            pass
        else:  # an async test is driving its jobs
            with ThreadPoolExecutor(1) as thread:
                return thread.submit(contextvars.copy_context().run, self.run, awaitable).result()
        loop = self._loop = self._loop or asyncio.new_event_loop()
        if loop.is_running():  # an async job in a test waits for another
            return asyncio.run(asyncio.wait_for(awaitable, None))
        task = asyncio.ensure_future(awaitable, loop=loop)
        try:
            return loop.run_until_complete(task)
        finally:
            if task.cancel():  # a timeout broke into the loop, and the job must not go on beside the next
                loop.run_until_complete(asyncio.gather(task, return_exceptions=True))

    def close(self) -> None:
        if self._loop:
            self._loop.close()
