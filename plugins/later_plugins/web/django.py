"""The Django middleware, for WSGI and ASGI alike."""

from __future__ import annotations

from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from asgiref.sync import iscoroutinefunction, markcoroutinefunction
from django.conf import settings  # type: ignore[import-untyped]
from django.db import close_old_connections  # type: ignore[import-untyped]
from django.utils.module_loading import import_string  # type: ignore[import-untyped]

from . import frameworks
from .callback import on_event_loop
from .django_threads import server_loop
from .options import Options
from .pending import Pending, current, note_failure
from .pool import finish, until
from .wsgi import releaser_of_file

SETTING = "LATER_AFTER_RESPONSE"


class DjangoMiddleware:
    """Its options are in the setting ``LATER_AFTER_RESPONSE``, where a hook may be given by its dotted name."""

    sync_capable = True
    async_capable = True

    def __init__(self, get_response: Callable[[Any], Any]) -> None:
        given = {str(name).strip().lower(): value for name, value in getattr(settings, SETTING, {}).items()}
        for hook in ("on_error", "after_each"):
            if isinstance(given.get(hook), str):
                given[hook] = import_string(given[hook].strip())
        self._options = Options(SETTING, **given)
        self.get_response = get_response
        self._is_async = iscoroutinefunction(get_response)
        if self._is_async:
            markcoroutinefunction(self)
        frameworks.on_unhandled_error(note_failure)

    def __call__(self, request: Any) -> Any:
        if self._is_async:
            return self._call_async(request)
        with _within(pending := Pending(self._options)):
            response = self.get_response(request)
        while _is_asgi(request) and (room := pending.full()):
            room.result()
        return _link(request, response, pending)

    async def _call_async(self, request: Any) -> Any:
        with _within(pending := Pending(self._options)):
            response = await self.get_response(request)
            while room := pending.full():
                await until(room)
        return _link(request, response, pending)


def _is_asgi(request: Any) -> bool:
    return hasattr(request, "scope")


@contextmanager
def _within(pending: Pending, failure: type[BaseException] = BaseException) -> Iterator[None]:
    token = current.set(pending)
    try:
        yield
    except failure:
        pending.drop()
        raise
    finally:
        current.reset(token)


def _link(request: Any, response: Any, pending: Pending) -> Any:
    is_file = getattr(response, "file_to_stream", None) is not None
    if response.streaming and not is_file:
        follow = _follow_async if response.is_async else _follow
        response.streaming_content = follow(response.streaming_content, pending)
    elif pending.failed or not pending.callbacks:
        pending.release()
        return response

    if _is_asgi(request):
        if any(callback.inline for callback in pending.callbacks) and request.scope.get("http_version", "1.1") < "2":
            response["Connection"] = "close"
        release: Callable[[], None] = partial(_release_and_wait, pending)
    else:
        release = releaser_of_file(pending) if is_file else pending.release

    # An outer middleware may send another response in place of this one, and Django closes the request with either.
    close_request = request.close

    def close() -> None:
        try:
            release()
        finally:
            request.close = close_request
            close_request()

    request.close = close
    response._resource_closers.append(_Unsaved(release))
    return response


def _release_and_wait(pending: Pending) -> None:
    """Django has no lifespan events, so a server that shuts down waits for its requests alone."""
    pending.loop = server_loop()
    pending.release()
    if pending.started and not on_event_loop():
        close_old_connections()
        finish(pending.started)


class _Unsaved:
    """A closer that the cache middleware can pickle with its response, as one that does nothing."""

    def __init__(self, close: Callable[[], None]) -> None:
        self._close = close

    def __call__(self) -> None:
        self._close()

    def __reduce__(self) -> tuple[Any, ...]:
        return partial, (int,)


def _follow(chunks: Iterator[bytes], pending: Pending) -> Iterator[bytes]:
    while True:
        with _within(pending):
            chunk = next(chunks, None)
        if chunk is None:
            return
        yield chunk


async def _follow_async(chunks: AsyncIterator[bytes], pending: Pending) -> AsyncIterator[bytes]:
    while True:
        with _within(pending, Exception):  # it is cancelled when the client hangs up, which is no failure
            chunk = await anext(chunks, None)
        if chunk is None:
            return
        yield chunk
