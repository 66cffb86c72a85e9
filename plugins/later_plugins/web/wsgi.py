"""The WSGI middleware."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import closing
from typing import TYPE_CHECKING, Any, cast

from . import frameworks
from .options import Given, Options
from .pending import Pending, current, note_failure, part_of_request

if TYPE_CHECKING:
    from typing_extensions import Unpack

_new, _enter, _leave = object.__new__, current.set, current.reset


class WSGIMiddleware:
    """Runs a request's callbacks when the server closes its response."""

    def __init__(self, app: Callable[..., Iterable[bytes]], **options: Unpack[Given]) -> None:
        self.app = app
        self._options = Options("WSGIMiddleware", **options)
        frameworks.on_unhandled_error(note_failure)
        self._signals_errors = frameworks.is_flask(app)
        self._plain: type | None = None
        """The class of the last body that was neither a file nor sized. Most applications have just one."""

    def __call__(self, environ: dict[str, Any], start_response: Callable[..., Any]) -> Iterable[bytes]:
        testing = Pending.deterministic
        # Filled in here, since each call of a Python function adds about 1% to a small Flask request.
        exchange: _Exchange = _new(_TestedExchange if testing else _Exchange)
        exchange.options = self._options
        exchange.loop = None
        exchange.callbacks = []
        exchange.ended = exchange.failed = False
        exchange.server_start = start_response
        if testing or not self._signals_errors:
            start_response = exchange.start_response
        token = _enter(exchange)
        try:
            exchange.body = body = self.app(environ, start_response)
        except BaseException:
            exchange.drop()
            raise
        finally:
            _leave(token)

        if type(body) is self._plain and not testing:
            return exchange
        wrapper = environ.get("wsgi.file_wrapper")
        if wrapper and (isinstance(body, wrapper) if isinstance(wrapper, type) else hasattr(body, "fileno")):
            return _watch_file(exchange)
        if isinstance(exchange, _TestedExchange):
            return exchange.read()
        if hasattr(body, "__len__"):
            return _Sized(exchange)
        self._plain = type(body)
        return exchange


class _Exchange(Pending):
    """A request's callbacks, and the iterable that the server gets. Every request pays for it, so it is one object."""

    body: Iterable[bytes]
    server_start: Callable[..., Any]
    __slots__ = ("body", "server_start")

    def start_response(self, status: str, headers: list[tuple[str, str]], exc_info: Any = None) -> Any:
        """An application that has caught its own exception tells of it here."""
        if exc_info is None:
            return self.server_start(status, headers)
        self.failed = True
        return self.server_start(status, headers, exc_info)

    def expect_inline(self) -> None:
        # PEP 3333 forbids the header `Connection` to applications. Gunicorn's response has a method that sends it.
        response: Any = getattr(self.server_start, "__self__", None)
        if hasattr(response, "force_close") and not getattr(response, "headers_sent", True):
            response.force_close()

    @part_of_request
    def __iter__(self) -> Iterator[bytes]:
        try:
            for chunk in self.body:  # noqa: UP028 (`yield from` would close the body a second time)
                yield chunk
        except GeneratorExit:  # the server has stopped reading, which is no failure
            raise
        except BaseException:
            self.failed = True
            raise

    @part_of_request
    def close(self) -> None:
        try:
            if hasattr(body := self.body, "close"):
                body.close()
        except BaseException:
            self.drop()
            raise
        self.ended = not self.failed
        if self.callbacks or self.failed:
            self.release()


class _TestedExchange(_Exchange):
    """Flask's test client does not close a response. One that is known to end is read and closed here."""

    ends = False

    def start_response(self, status: str, headers: list[tuple[str, str]], exc_info: Any = None) -> Any:
        self.ends = status.startswith(("204", "304")) or any(name.lower() == "content-length" for name, _ in headers)
        return super().start_response(status, headers, exc_info)

    def read(self) -> Iterable[bytes]:
        def chunks() -> Iterator[bytes]:
            with closing(self):
                yield from self

        return list(chunks()) if self.ends or hasattr(self.body, "__len__") else chunks()


class _Sized:
    """Servers work out Content-Length from a body of one chunk."""

    def __init__(self, exchange: _Exchange) -> None:
        self._exchange = exchange
        self.close = exchange.close

    def __iter__(self) -> Iterator[bytes]:
        return iter(self._exchange)

    def __len__(self) -> int:
        return len(cast("Sized", self._exchange.body))


def releaser_of_file(pending: Pending) -> Callable[[], None]:
    """Waitress may close a file on the one thread that serves every socket, so any wait for room comes first."""
    while room := pending.full():
        room.result()
    own = threading.get_ident()
    return lambda: pending.release(may_block=threading.get_ident() == own)


def _watch_file(exchange: _Exchange) -> Iterable[bytes]:
    """The server must get its own wrapper back, or it would not use ``sendfile``."""
    body = exchange.body
    if not exchange.callbacks:
        exchange.release()
        return body
    close, release = getattr(body, "close", None), releaser_of_file(exchange)

    def close_and_release() -> None:
        try:
            if close:
                close()
        finally:
            release()

    try:
        body.close = close_and_release  # type: ignore[attr-defined]
    except AttributeError:  # a type written in C, as in mod_wsgi
        return exchange
    return body
