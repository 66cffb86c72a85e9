"""Filling and steering a batch."""

from __future__ import annotations

import json
import threading
from collections.abc import AsyncIterable, Callable, Iterable, Mapping, Sized
from functools import partial
from itertools import takewhile
from typing import TYPE_CHECKING, Any, Literal
from urllib.parse import unquote
from uuid import uuid4

from ..core.adapters import has_several_apps
from ..core.call_types import AnyCall, AnyPartialCall
from ..core.calls import Call, as_call
from ..core.durations import Duration
from ..core.errors import ConfigurationError
from ..core.host_api import Host
from ..core.hosts import default_host, named_host
from ..core.settings import settings
from ..core.text import check_name, escape
from ..jobs.drafting import draft
from ..jobs.publishing import publish
from ..jobs.running import running
from ..jobs.transactions import Transaction, open_transaction
from ..storage.base import Store
from ..storage.current import Runtime, current_store, runtime_of, same_store, uses
from ..storage.handles import Handle
from .feeding import feed, feed_async, keyed_calls
from .off_loop import OffLoop
from .options import stored_options
from .record import Member
from .results import not_found
from .sending import MemberSender
from .store import batch_store

if TYPE_CHECKING:
    Item = AnyCall[Any] | tuple[str | int | None, AnyCall[Any]] | list[Any]

_REFUSALS = {
    "depth": "batches nest 32 deep at most",
    "taken": "its parent has a member with that key",
    "stopped": "it was cancelled, or stopped by max_failures, so new members would never run. Use another id, or "
    "delete it first with BatchResults(id).clear_results()",
}


class Batch(Handle):
    """Jobs that are counted together. Fill it in a ``with`` block; members start as they are added.

    ``on_complete`` runs once the block has closed and every member has ended, and ``on_success`` if they all
    succeeded. Each is called with the batch's id first. ``id`` names a batch, or one that exists already.
    With ``on_commit``, whatever is done to it inside Django's transaction waits for the commit.
    """

    _noun = "batch"

    def __init__(
        self,
        id: str | None = None,
        *,
        on_success: AnyPartialCall | None = None,
        on_complete: AnyPartialCall | None = None,
        max_failures: int | None = None,
        keep: Duration | None = None,
        keep_unread: Duration | None = None,
        on_commit: bool | str = False,
    ) -> None:
        self.id = str(uuid4()) if id is None else check_name(id, "a batch id").strip()
        given = {"on_success": on_success, "on_complete": on_complete}
        self._callbacks = {name: as_call(value) for name, value in given.items() if value is not None}
        self._options = stored_options(max_failures, keep=keep, keep_unread=keep_unread)
        self._host: Host | None = None
        self._bind: Callable[[Call], Call] = lambda call: call
        self._filling = False
        self._unopened = False
        self._drafts: dict[str, str] = {}
        self._opened: str | None = None
        self._on_commit = on_commit
        self._awaits_commit = False
        self._sender, self._off_loop = MemberSender(self.id), OffLoop(on_commit)

    def __repr__(self) -> str:
        return f"<Batch {self.id}>"

    def through(self, host: Host, bind: Callable[[Call], Call]) -> Batch:
        """For a host's mixin: pass every call through ``bind``."""
        self._host, self._bind = host, bind
        return self

    def __enter__(self) -> Batch:
        if self._is_mine:  # the member itself keeps the batch from ending, and the block is its sender's to close
            return self
        calls = {name: self._bind(call.settled()) for name, call in self._callbacks.items()}
        self._drafts = {name: json.dumps(draft(call.with_first(self.id))) for name, call in calls.items()}
        self._in(None)
        for call in calls.values():
            self._host = self._host or call.host
            self._refuse_stranger(call)
        # Among several apps, only its first member can say whose it is.
        self._unopened = self._host is None and settings().store is None and has_several_apps() and not named_host()
        if transaction := open_transaction(self._on_commit):
            self._unopened = self._awaits_commit = True
            transaction.after_commit(self._open)
        elif not self._unopened:
            self._awaits_commit = False
            self._open()
        self._filling = True
        return self

    def _open(self) -> None:
        store = self._in(runtime_of(self._host))._store
        record = {"id": escape(self.id), "name": self.id, "uid": str(uuid4())}
        kept = {"keep": settings().batch_keep, "keep_unread": settings().batch_keep_unread}
        job = running.get()
        opener = job.id if job and job.owned_by("member") and same_store(job.store, store) else None
        self._opened = batch_store(store).open(record | kept, self._options, self._drafts, opener)
        self._unopened = self._awaits_commit = False
        if reason := _REFUSALS.get(self._opened or ""):
            self._filling = False  # so that the end of the block leaves the batch alone
            raise ConfigurationError(f"the batch {self.id!r} cannot be opened here: {reason}")

    def __exit__(self, kind: type[BaseException] | None, error: object, traceback: object) -> None:
        was_filling, self._filling = self._filling, False
        if was_filling and (transaction := open_transaction(self._on_commit)):
            transaction.after_commit(partial(self._close, kind))
        elif was_filling and not self._awaits_commit:  # or else it was rolled back
            self._close(kind)

    def _close(self, raised: type[BaseException] | None) -> None:
        self._sender.flush()
        # A member that raises may be retried and resume its child, which is closed when the member ends.
        if not (raised and self._opened == "child"):
            self._change("close", aborted=f"its block raised {raised.__name__}" if raised else None)
        if not raised:
            self._sender.refuse_clashes()  # those that a commit found

    async def __aenter__(self) -> Batch:
        import asyncio

        return await self._off_loop.run(self.__enter__, undo=partial(self.__exit__, asyncio.CancelledError, None, None))

    async def __aexit__(self, kind: type[BaseException] | None, error: object, traceback: object) -> None:
        """The batch is closed even if the task is cancelled, and a store that is down does not hold that up."""
        await self._off_loop.close(partial(self.__exit__, kind, error, traceback), kind)

    def add(self, call: AnyCall[Any], key: str | int | None = None) -> str:
        """Send one member, and return its job id. Its result is filed under ``key``, and a key is added once."""
        host, member = self._member(call, key)
        [job_id] = self._send(open_transaction(self._on_commit), host, [member])
        self._sender.refuse_clashes()
        return job_id

    async def add_async(self, call: AnyCall[Any], key: str | int | None = None) -> str:
        return await self._off_loop.run(partial(self.add, call, key))

    def extend(self, calls: Iterable[Item] | Mapping[Any, AnyCall[Any]]) -> None:
        """Send calls, or (key, call) pairs, or a mapping of them, in constant memory."""
        self._extend(calls, lambda: True)

    async def extend_async(self, calls: AsyncIterable[Item] | Iterable[Item] | Mapping[Any, AnyCall[Any]]) -> None:
        """An ordinary iterable is read on another thread, so it may block."""
        ended = threading.Event()

        async def send(items: object) -> None:
            await self._off_loop.run(partial(self._extend, items, lambda: not ended.is_set()))

        try:
            await (feed_async(calls, send) if isinstance(calls, AsyncIterable) else send(calls))
        finally:
            ended.set()

    def _extend(self, calls: Any, is_wanted: Callable[[], bool]) -> None:
        pairs = takewhile(lambda _: is_wanted(), keyed_calls(calls))
        members = (self._member(call, key) for key, call in pairs)
        transaction = open_transaction(self._on_commit)
        feed(members, partial(self._send, transaction), may_stall=not (transaction or isinstance(calls, Sized)))
        self._sender.refuse_clashes()

    def retry_failed(self) -> int:
        """Run the failed members again, or if there are none the failed callbacks. Returns how many."""
        self._change(None)  # a cancel that is under way goes first
        return self._change("retry")

    def cancel(self) -> None:
        """Stop every member that has not started. ``on_complete`` runs when the others have ended."""
        if transaction := open_transaction(self._on_commit):
            self._sender.ahead_of_unsent(transaction, partial(self._change, "cancel"))
        else:
            self._change("cancel")

    async def cancel_async(self) -> None:
        await self._off_loop.run(self.cancel)

    @property
    def _runtime(self) -> Runtime:
        return self._known_runtime or (runtime_of(self._host) if self._host else super()._runtime)

    @property
    def _store(self) -> Store:
        return self._runtime.store

    def _is_in(self, store: Store) -> object:
        return batch_store(store).status(escape(self.id))

    def _join(self, host: Host) -> None:
        """Go to the store of the first member's app. The batch may have been opened in another's, on a guess."""
        self._host = host
        if self._awaits_commit:
            return
        if self._unopened:
            self._open()
        elif self._filling and self._opened != "child" and not (host.last_resort or uses(host, self._store)):
            guessed = batch_store(self._store)
            if (found := guessed.status(escape(self.id))) and not found.total:
                guessed.change(escape(self.id), "clear")
                self._open()

    def _refuse_stranger(self, call: Call) -> None:
        if not (call.host.last_resort or same_store(current_store(call.host), self._store)):
            raise ConfigurationError(
                f"{call.task} belongs to an app with another store than {self._store.location}, where the batch "
                f"{self.id!r} is kept: give the apps one store, with configure(store=) or LATER_URL"
            )

    @property
    def _is_mine(self) -> bool:
        mine = current_batch()
        if mine is None or mine.id != self.id:
            return False
        if self._host is None:
            self._in(mine._runtime)
        return same_store(mine._store, self._store)

    def _member(self, value: object, key: object) -> tuple[Host, Member]:
        if not (self._filling or self._is_mine):
            raise ConfigurationError("members are added inside `with Batch() as batch:`, or by a member of the batch")
        call = self._bind(as_call(value))
        if self._host is None:
            self._join(call.host)
        self._refuse_stranger(call)
        name = None if key is None else check_name(key, "key")
        return call.host, Member(name, draft(call, keeps_result=True, short_retention=True))

    def _send(self, transaction: Transaction | None, host: Host, members: list[Member]) -> list[str]:
        if transaction is None:
            return self._sender.send(self._store, host, members, filling=self._filling)
        return self._sender.send_on_commit(transaction, lambda: self._store, host, members, filling=self._filling)

    def _change(self, action: Literal["close", "cancel", "retry"] | None, aborted: str | None = None) -> int:
        if self._unopened and not self._awaits_commit:
            self._open()
        runtime = self._runtime
        store, host = runtime.store, self._host or runtime.host
        # Without a call to learn the host from, publishing is left to the workers.
        claim = host.broker if host and (self._host or host.eager) else None
        counts: list[int] = []
        more = True
        while more:
            reply = batch_store(store).change(escape(self.id), action, aborted=aborted, claim=claim)
            if not (reply.result["found"] or counts or aborted):
                raise not_found(self.id, store)
            if host:
                publish(store, host, reply.outgoing)
            counts.append(reply.result["count"])
            action, more = None, reply.result["more"]
        return counts[0]


def current_batch() -> Batch | None:
    """In a member, its batch, which can still grow. Anywhere else, ``None``."""
    job = running.get()
    owner = job and job.owned_by("member")
    return Batch(unquote(owner["id"]))._in(Runtime(job.store, default_host())) if job and owner else None
