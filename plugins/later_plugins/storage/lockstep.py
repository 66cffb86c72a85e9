"""The same read for many things, in as many round trips as it takes for one.

Each read runs until it needs a step that has no reply yet. Those steps go to Redis together, and each read then runs
again from its start, with the replies that it has had. So a read is written once, for one thing.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextvars import ContextVar
from itertools import islice
from typing import TYPE_CHECKING, Any, TypeVar, cast

from .base import Store

if TYPE_CHECKING:
    from .redis import RedisStore
    from .scripts import Script

A = TypeVar("A")
T = TypeVar("T")

_AT_ONCE = 50
_MOST_ROUNDS = 10
"""A read that takes more steps goes on alone, since running it again for each would cost more than it saves."""


class _Unanswered(BaseException):
    """Not an ``Exception``, so that a read's own error handling does not take it for a failure."""


class Replay:
    """The replies that one read has had, in order."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.replies: list[str] = []
        self.position = 0

    def reply_to(self, store: Store, script: Script, request: Mapping[str, Any]) -> list[Any]:
        """A list of the one reply, or an empty one if the store is to run the step now."""
        if store is not self._store or self.position == _MOST_ROUNDS:
            return []
        if self.position == len(self.replies):
            raise _Unanswered(script, request)
        self.position += 1
        return [json.loads(self.replies[self.position - 1])]


replaying: ContextVar[Replay | None] = ContextVar("later_replaying", default=None)


def read_each(store: Store, read: Callable[[A], T], items: Iterable[A]) -> Iterator[T]:
    """Like ``map``. ``read`` must do nothing but ask steps, and the same ones whenever it has had the same replies."""
    if store.kind != "redis":
        yield from map(read, items)
        return
    rest = iter(items)
    while page := list(islice(rest, _AT_ONCE)):
        yield from _together(cast("RedisStore", store), read, page)


def _together(store: RedisStore, read: Callable[[A], T], items: list[A]) -> list[T]:
    results: dict[int, T] = {}
    unfinished = {place: Replay(store) for place in range(len(items))}
    while True:
        steps = []
        for place, replay in list(unfinished.items()):
            replay.position, token = 0, replaying.set(replay)
            try:
                results[place] = read(items[place])
                del unfinished[place]
            except _Unanswered as step:
                steps.append(step.args)
            finally:
                replaying.reset(token)
        if not steps:
            return [results[place] for place in range(len(items))]
        for replay, reply in zip(unfinished.values(), cast(Any, store).run_each(steps), strict=True):
            replay.replies.append(json.dumps(reply))  # as text, since a read may change what it is given
