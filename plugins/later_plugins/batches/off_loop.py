"""Makes a batch's async calls on another thread."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import TypeVar

from ..jobs.transactions import with_transactions

T = TypeVar("T")

_CLOSE_WHEN_CANCELLED = 0.25
"""For how many seconds a cancelled block waits for its batch to close, which then goes on without it."""
_closing: set[object] = set()  # a loop holds its tasks only weakly


class OffLoop:
    """Calls take turns, so that the close follows even an add whose task was cancelled."""

    def __init__(self, on_commit: bool | str) -> None:
        self._on_commit, self._turn = on_commit, threading.RLock()

    async def run(self, call: Callable[[], T], undo: Callable[[], object] | None = None) -> T:
        def in_order() -> T:
            with self._turn:
                return call()

        return await with_transactions(in_order, undo, on_commit=self._on_commit)

    async def close(self, close: Callable[[], None], raised: type[BaseException] | None) -> None:
        import asyncio

        closing = asyncio.ensure_future(self.run(close))
        _closing.add(closing)
        closing.add_done_callback(_closing.discard)
        if raised and issubclass(raised, asyncio.CancelledError):
            await asyncio.wait([closing], timeout=_CLOSE_WHEN_CANCELLED)
            closing.add_done_callback(lambda done: done.cancelled() or done.exception())
        else:
            await asyncio.shield(closing)
