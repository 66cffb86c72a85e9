"""The callbacks of one request, from ``after_response`` until they are handed to a thread."""

from __future__ import annotations

import inspect
from collections import deque
from collections.abc import Awaitable, Callable, Iterable
from concurrent.futures import Future
from contextlib import suppress
from contextvars import ContextVar
from functools import partial
from types import CodeType
from typing import Any, ParamSpec, TypeVar, overload

from ..core.adapters import in_job
from . import frameworks
from .callback import Callback, Loop, on_event_loop
from .options import Options, flag
from .pool import Pool, until

P = ParamSpec("P")
Method = TypeVar("Method", bound=Callable[..., Any])

current: ContextVar[Pending | None] = ContextVar("later_after_response", default=None)
_OUTSIDE = Options("after_response")
_PARTS_OF_REQUEST: set[CodeType] = set()


@overload  # no keyword can stand beside a ParamSpec, so with inline= the arguments go unchecked
def after_response(callback: Callable[..., object], /, *args: Any, inline: bool | None, **kwargs: Any) -> None: ...
@overload
def after_response(callback: Callable[P, object], /, *args: P.args, **kwargs: P.kwargs) -> None: ...
@overload
def after_response(callback: Awaitable[object], /, *, inline: bool | None = None) -> None: ...
def after_response(  # type: ignore[misc]  # P might hold an inline of its own
    callback: Callable[..., Any] | Awaitable[Any], /, *args: Any, inline: bool | None = None, **kwargs: Any
) -> None:
    """Call ``callback(*args, **kwargs)`` once the response is sent, or straight away outside a request.

    It runs on a pool of threads, or with ``inline=True`` in the request's own thread or task. It is dropped if the
    application raises, and lost if the process dies.
    """
    pending = current.get() or _on_the_stack() or (_InJob if in_job() else Pending)(_OUTSIDE).end()
    inline = pending.options.inline_by_default if inline is None else flag(inline, "inline")
    pending.add(Callback(callback, args, kwargs, inline))


def part_of_request(method: Method) -> Method:
    """Marks a method of a ``Pending``: what it calls registers with that one, without ``current`` being set.

    Setting the variable around every chunk of every response would double the cost of the WSGI middleware.
    """
    _PARTS_OF_REQUEST.add(method.__code__)
    return method


def _on_the_stack() -> Pending | None:
    frame = inspect.currentframe()
    while frame and frame.f_code not in _PARTS_OF_REQUEST:
        frame = frame.f_back
    return frame.f_locals["self"] if frame else None


def note_failure(*_: object, **__: object) -> None:
    if pending := current.get():
        pending.failed = True


class Pending:
    """A running callback has one too, for those that it registers."""

    deterministic = False
    """Set by the ``later`` fixture: every callback runs in turn, before the test's own call returns."""

    __slots__ = ("_started", "callbacks", "ended", "failed", "loop", "options")

    def __init__(self, options: Options, loop: Loop = None) -> None:
        self.options = options
        self.loop = loop
        self.callbacks: list[Callback] = []
        self.ended = self.failed = False

    @property
    def started(self) -> set[Future[None]]:
        """Its callbacks that a pool has yet to finish, and those that they have registered."""
        if not hasattr(self, "_started"):
            self._started: set[Future[None]] = set()
        return self._started

    def expect_inline(self) -> None:
        """Ask the server to close the connection, so that the client's next request does not wait for inline work."""

    def add(self, callback: Callback) -> None:
        self.callbacks.append(callback)
        if self.ended:  # by a task or thread that has outlived its request
            self.release()
        elif callback.inline:
            self.expect_inline()

    def end(self) -> Pending:
        """From now on, a new callback starts at once."""
        self.ended = True
        return self

    def drop(self) -> None:
        self.failed = True
        self._take()

    def release(self, *, may_block: bool = True) -> None:
        """Hand callbacks to the pool, and run the inline ones."""
        if not (callbacks := self._take()):
            return
        if may_block and not on_event_loop():
            self._run(self._hand_over(callbacks, wait=True), Exception)
            return
        if self.deterministic:
            self.loop = None  # it is about to be blocked
        for callback in callbacks:
            done = self._submit(callback, self.options.pool)
            if self.deterministic:
                done.result()

    async def release_async(self) -> None:
        """Like ``release``, from a request's task."""
        turns = deque(self._hand_over(self._take()))
        try:
            while turns:
                callback = turns.popleft()
                if callback.is_async and not frameworks.django():
                    inner = self._enter(callback)
                    try:
                        await callback.run_async(self.options)
                    finally:
                        turns += self._hand_over(inner._take())
                else:
                    await until(self._submit(callback, self.options.inline_pool))
        finally:
            self._rescue(turns)

    def full(self) -> Future[None] | None:
        """A future to wait for, if there is no room for this request's callbacks."""
        if not self.callbacks or self.failed:
            return None
        pools = {self.options.inline_pool if callback.inline else self.options.pool for callback in self.callbacks}
        return next(filter(None, map(Pool.full, pools)), None)

    def _take(self) -> list[Callback]:
        # No lock: whoever appends looks at `ended` afterwards, and a callback can be popped only once.
        failed, self.failed, self.ended = self.failed and not self.ended, False, True
        taken = []
        while self.callbacks:
            with suppress(IndexError):
                taken.append(self.callbacks.pop())
        while failed and taken:
            taken.pop().discard()
        return taken[::-1]

    def _hand_over(self, callbacks: Iterable[Callback], *, wait: bool = False) -> list[Callback]:
        """Returns those that the caller is to run."""
        kept = []
        for callback in callbacks:
            if callback.inline or self.deterministic:
                kept.append(callback)
            else:
                self._submit(callback, self.options.pool, wait)
        return kept

    def _submit(self, callback: Callback, pool: Pool, wait: bool = False) -> Future[None]:
        started = self.started
        started.add(done := pool.submit(partial(self._work, callback), wait=wait))
        done.add_done_callback(started.discard)
        return done

    def _work(self, callback: Callback) -> None:
        try:
            self._run([callback], BaseException)
        finally:
            if django := frameworks.django():
                django.close_connections()

    def _run(self, callbacks: Iterable[Callback], catch: type[BaseException]) -> None:
        turns = deque(callbacks)
        try:
            while turns:
                callback = turns.popleft()
                inner = self._enter(callback)
                try:
                    callback.run(self.options, self.loop, catch)
                finally:
                    turns += self._hand_over(inner._take())
        finally:
            self._rescue(turns)

    def _enter(self, callback: Callback) -> Pending:
        inner = Pending(self.options, self.loop)
        inner._started = self.started
        callback.context.run(current.set, inner)
        return inner

    def _rescue(self, turns: Iterable[Callback]) -> None:
        """Inline callbacks whose thread was interrupted, or whose task was cancelled, before their turn."""
        for callback in turns:
            self._submit(callback, self.options.pool)


class _InJob(Pending):
    """A worker's process may exit as soon as its job ends, so the job waits for its callbacks."""

    deterministic = True
    __slots__ = ()
