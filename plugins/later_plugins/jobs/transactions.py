"""Work that waits for Django's transaction.

It is kept nowhere but in the connection's list of commit hooks, from which Django removes what is rolled back.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from functools import partial
from importlib import import_module
from traceback import walk_stack
from typing import Any, TypeVar

from ..core.errors import ConfigurationError
from ..core.hosts import host_in_use, using
from ..core.text import suggest
from ..storage.senders import django_connections, off_loop
from ..storage.threads import Abandoned

T = TypeVar("T")

_callers: ContextVar[list[Any] | None] = ContextVar("later_connections", default=None)
"""On an async sender's thread, the connections of the coroutine that it works for."""
_in_use = False


class CommitHook:
    """One thing to do at a commit. ``subject`` is what it is about, for later calls in the transaction to find."""

    def __init__(self, action: Callable[[], object], subject: object) -> None:
        self._action, self._host = action, host_in_use()
        self.subject = subject
        self.done = False  # Django's TestCase runs hooks and leaves them in the list

    def __call__(self) -> None:
        self.done = True
        with using(self._host):
            self._action()


class Transaction:
    def __init__(self, connection: Any) -> None:
        self._connection, self._block = connection, connection.atomic_blocks[:1]

    def after_commit(self, action: Callable[[], object], subject: object = None, *, ahead_of: object = None) -> None:
        """``ahead_of`` is the subject of earlier work that ``action`` amends, and so must come before."""
        global _in_use
        connection, _in_use = self._connection, True
        if not connection.in_atomic_block or connection.atomic_blocks[:1] != self._block:
            raise Abandoned  # an async sender was cancelled, and its transaction has ended without it
        connection.on_commit(CommitHook(action, subject))
        if ahead_of is not None:
            hooks = connection.run_on_commit
            if places := [place for place, hook in enumerate(hooks) if _subject_of(hook) is ahead_of]:
                hooks.insert(places[0], hooks.pop())


def open_transaction(on_commit: object) -> Transaction | None:
    """The transaction whose commit a call must wait for, or ``None`` if it can be made now."""
    if on_commit is False or on_commit is None:
        return None
    if not isinstance(on_commit, bool | str):
        raise ConfigurationError(f"on_commit={on_commit!r} must be True, False or the alias of a database")
    conf = sys.modules.get("django.conf")
    if conf is None or not conf.settings.configured:
        raise ConfigurationError(
            "on_commit waits for a Django transaction, and Django is not set up in this process: "
            "call django.setup() first, or leave on_commit out and make the call after your own commit"
        )
    aliases = list(import_module("django.db").connections)
    alias = on_commit.strip() if isinstance(on_commit, str) else "default"
    if alias not in aliases:
        raise ConfigurationError(f"on_commit={on_commit!r} names none of DATABASES{suggest(alias, aliases)}")
    found = [connection for connection in _connections() if connection.alias == alias]
    for connection in found:
        if connection.in_atomic_block:
            return Transaction(connection)
    # Django's own check would connect to the database, which an async view may not do.
    default = django_connections().settings[alias]["AUTOCOMMIT"]
    if not all([connection.autocommit for connection in found if connection.connection] or [default]):
        raise ConfigurationError("on_commit cannot see a commit while autocommit is off: use transaction.atomic()")
    return None


def pending(kind: type[T]) -> Iterator[T]:
    """The subjects of that kind in the caller's open transactions, newest first."""
    for connection in _connections() if _in_use else ():
        for hook in reversed(connection.run_on_commit) if connection.in_atomic_block else ():
            if isinstance(subject := _subject_of(hook), kind):
                yield subject


async def with_transactions(
    call: Callable[[], T], undo: Callable[[], object] | None = None, *, on_commit: object = False
) -> T:
    """``off_loop`` for a call that may wait for the caller's transaction, or look into it."""
    wanted = _in_use or on_commit or (isinstance(call, partial) and call.keywords.get("on_commit"))
    if not wanted or django_connections() is None:
        return await off_loop(call, undo)
    token = _callers.set(await _coroutines_connections())
    try:
        return await off_loop(call, undo)
    finally:
        _callers.reset(token)


async def _coroutines_connections() -> list[Any]:
    """Its own, those of the code that runs its loop, and those on which Django makes its queries."""
    import asyncio

    from asgiref.sync import SyncToAsync, sync_to_async

    found, loop = _own_connections(), asyncio.get_running_loop()
    asyncio._set_running_loop(None)  # Django keeps a thread's connections from its coroutines
    try:
        found += _own_connections()
    finally:
        asyncio._set_running_loop(loop)
    # A loop that runs inside sync_to_async is on that thread already, and would wait for itself.
    if not any(frame.f_code is SyncToAsync.thread_handler.__code__ for frame, _ in walk_stack(sys._getframe())):
        try:
            found += await sync_to_async(_own_connections)()
        except RuntimeError:  # the task has outlived its request, and the request's thread
            return found
    return found


def _connections() -> list[Any]:
    return [*(_callers.get() or ()), *_own_connections()]


def _own_connections() -> list[Any]:
    connections = django_connections()
    return [] if connections is None else list(connections.all(initialized_only=True))


def _subject_of(hook: tuple[Any, ...]) -> object:
    return hook[1].subject if isinstance(hook[1], CommitHook) and not hook[1].done else None
