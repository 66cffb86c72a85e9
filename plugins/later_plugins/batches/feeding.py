"""Sends a stream of members in chunks, without letting any wait for a slow generator."""

from __future__ import annotations

import contextvars
import threading
from collections.abc import AsyncIterable, Awaitable, Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar

from ..core.calls import Call, as_call
from ..core.errors import ConfigurationError
from ..core.host_api import Host
from .record import Member

T = TypeVar("T")

_CHUNK = 200
_CHUNK_BYTES = 1024 * 1024
_LONGEST_WAIT = 0.1

Send = Callable[[Host, list[Member]], object]


class _Feeder:
    def __init__(self, send: Send) -> None:
        self._send = send
        self._lock = threading.RLock()
        self._host: Host | None = None
        self._chunk: list[Member] = []
        self._size, self._bytes = _CHUNK, 0
        self._chunks_sent = 0
        self.finished = threading.Event()

    def put(self, host: Host, member: Member) -> None:
        with self._lock:
            if host is not self._host:
                self.flush()
                self._host = host
                self._size = 1 if host.eager else _CHUNK  # an eager job belongs in its caller's thread
            self._chunk.append(member)
            self._bytes += len(member.draft["payload"])
            if len(self._chunk) >= self._size or self._bytes >= _CHUNK_BYTES:
                self.flush()

    def flush(self) -> None:
        with self._lock:
            if self._host and self._chunk:
                self._send(self._host, self._chunk)
                self._chunk, self._bytes = [], 0
                self._chunks_sent += 1

    def flush_when_stalled(self) -> None:
        seen = 0
        while not self.finished.wait(_LONGEST_WAIT):
            if seen == self._chunks_sent:
                try:
                    self.flush()
                except Exception:
                    return  # the chunk is kept, and the caller's own flush raises the error
            seen = self._chunks_sent


def keyed_calls(calls: Any) -> Iterable[Sequence[Any]]:
    """What ``extend`` was given, as pairs of a key or ``None``, and a call."""
    if isinstance(calls, AsyncIterable) and not isinstance(calls, Iterable):
        raise ConfigurationError("extend() cannot read an async iterable: write await batch.extend_async(...)")
    if isinstance(calls, Call) or hasattr(calls, "apply_async"):  # Celery's signature is a kind of dict
        as_call(calls)
        raise ConfigurationError("extend() takes many calls; use add() for one")
    items = calls.items() if isinstance(calls, Mapping) else calls
    return (item if isinstance(item, tuple | list) and len(item) == 2 else (None, item) for item in items)


def feed(members: Iterable[tuple[Host, Member]], send: Send, *, may_stall: bool) -> None:
    """What was read before an error in ``members`` is still sent."""
    feeder = _Feeder(send)
    if may_stall:
        context = contextvars.copy_context()
        threading.Thread(target=context.run, args=(feeder.flush_when_stalled,), name="later-feed", daemon=True).start()
    try:
        for host, member in members:
            feeder.put(host, member)
    finally:
        feeder.finished.set()
        feeder.flush()


async def feed_async(items: AsyncIterable[T], send: Callable[[list[T]], Awaitable[object]]) -> None:
    """A chunk is whatever came while the last was being sent. What was read before an error is still sent."""
    import asyncio

    unsent: list[T] = []

    async def drain() -> None:
        while unsent:
            chunk, unsent[:] = unsent[:], []
            await send(chunk)

    sending = asyncio.create_task(drain())
    try:
        async for item in items:
            unsent.append(item)
            if sending.done():
                sending.result()
                sending = asyncio.create_task(drain())
            if len(unsent) >= _CHUNK:
                await sending
    except asyncio.CancelledError:
        sending.cancel()
        raise
    finally:
        await sending
