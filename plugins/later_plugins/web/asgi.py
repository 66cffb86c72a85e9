"""The ASGI middleware."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, MutableMapping
from typing import TYPE_CHECKING, Any

from . import frameworks
from .options import Given, Options
from .pending import Pending, current, note_failure
from .pool import finish_async, unfinished, until

if TYPE_CHECKING:
    from typing_extensions import Unpack

Message = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]


class ASGIMiddleware:
    """Runs a request's callbacks when the application has returned."""

    def __init__(self, app: Callable[..., Awaitable[None]], **options: Unpack[Given]) -> None:
        self.app = app
        self._options = Options("ASGIMiddleware", **options)
        self._lifespans: set[asyncio.AbstractEventLoop] = set()
        frameworks.on_unhandled_error(note_failure)

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        loop = asyncio.get_running_loop()
        pending, lifespan = Pending(self._options, loop), scope["type"] == "lifespan"
        if scope["type"] == "http":
            send = _paced(send, pending, scope.get("http_version", "1.1"))
        else:
            pending.end()  # there is no response to wait for
        if lifespan:
            receive, send = _finishing_first(receive, send)
            self._lifespans.add(loop)
        token = current.set(pending)
        try:
            await self.app(scope, receive, send)
        except BaseException:
            pending.drop()
            raise
        finally:
            current.reset(token)
            if lifespan:
                self._lifespans.discard(loop)
        await pending.release_async()
        if loop not in self._lifespans:  # then a server that shuts down waits for nothing but its requests
            await finish_async(pending.started)


def _paced(send: Send, pending: Pending, version: str) -> Send:
    async def paced(message: Message) -> None:
        if pending.callbacks:
            # A server takes the next request as soon as this one is answered, so only a wait here slows a client.
            while room := pending.full():
                await until(room)
            may_close = message["type"] == "http.response.start" and version.startswith("1")
            if may_close and not pending.failed and any(callback.inline for callback in pending.callbacks):
                headers = [header for header in message.get("headers", ()) if header[0].lower() != b"connection"]
                message = {**message, "headers": [*headers, (b"connection", b"close")]}
        await send(message)

    return paced


def _finishing_first(receive: Receive, send: Send) -> tuple[Receive, Send]:
    """Callbacks end before the application closes what they use, and before Uvicorn ends the process by a signal."""

    async def receive_later() -> Message:
        message = await receive()
        if message["type"] == "lifespan.shutdown":
            await finish_async(unfinished)
        return message

    async def send_later(message: Message) -> None:
        if message["type"].startswith("lifespan.shutdown."):
            await finish_async(unfinished)
        await send(message)

    return receive_later, send_later
