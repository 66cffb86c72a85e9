"""What the Redis and SQLite stores have in common."""

from __future__ import annotations

import logging
import re
import time
import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import closing
from contextvars import ContextVar
from importlib import import_module
from typing import Any, ClassVar, Protocol, TypeVar, cast
from uuid import uuid4

from ..core.errors import StoreUnavailable, WaitTimeout

T = TypeVar("T")
log = logging.getLogger("later")

# Notifications are hints and can be missed, so nobody sleeps longer than this without looking.
LONGEST_SLEEP = 1.0

retry_timeout: ContextVar[float] = ContextVar("retry_timeout", default=10.0)
"""For how many seconds a step waits for a store that is down or locked."""


class waiting_up_to:
    """Sets ``retry_timeout`` for a block."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds

    def __enter__(self) -> None:
        self._token = retry_timeout.set(self._seconds)

    def __exit__(self, *_: object) -> None:
        retry_timeout.reset(self._token)


def retry_forever(step: Callable[[], T]) -> T:
    """Repeat an idempotent step for as long as the store is down."""
    while True:
        try:
            return step()
        except StoreUnavailable as error:
            log.warning("%s; trying again", error)
            time.sleep(0.2)


class Listener(Protocol):
    """Hears every notification of a topic from the moment it was made."""

    def wait(self, timeout: float) -> bool:
        """Sleep until a notification (true) or for ``timeout`` seconds (false)."""

    def close(self) -> None: ...


class Polling:
    """Stands in for a listener that cannot hear, by reporting a notification a few times a second."""

    _EVERY = 0.25

    def __init__(self) -> None:
        self._next = time.monotonic() + self._EVERY

    def wait(self, timeout: float, sleep: Callable[[float], object] | None = None) -> bool:
        """``sleep`` returns true if something woke it."""
        left = max(self._next - time.monotonic(), 0)
        if not (sleep or time.sleep)(min(timeout, left)) and timeout < left:
            return False
        self._next = time.monotonic() + self._EVERY
        return True


class Store(ABC):
    """One namespace of one Redis, or one SQLite file."""

    kind: ClassVar[str]
    address: str
    """The server or file, without credentials."""
    location: str
    """The same for people to read, with the namespace where the address does not tell it."""

    def __init__(self) -> None:
        self.clock: Callable[[], int] | None = None
        """A virtual clock, which replaces the store's own in every step."""
        self.upgraded = False
        """It was once in format 1, as of the last ``identify``."""
        self._id: str | None = None
        self._created = 0
        self._parts: dict[object, Any] = {}

    @property
    def id(self) -> str:
        """The random name by which a worker knows that a message belongs to this store."""
        return self._id or self.identify()

    @property
    def created(self) -> int:
        """When the store was given its id, in milliseconds by its own clock, or 0 if that was not recorded."""
        if self._id is None:
            self.identify()
        return self._created

    def new_id(self) -> str:
        """It begins with a mark of where the store is, less the host's name, which differs between machines."""
        place = re.sub(r"//[^/:]*", "//", self.location)
        return f"{zlib.crc32(place.encode(errors='replace')) % 65_536:04x}-{uuid4().hex[:12]}"

    def has_replaced(self, other_id: str, published: int) -> bool:
        """Whether it was made in the place of that store, after a job was published there."""
        place, marked, _ = other_id.partition("-")
        return published <= self.created and (not marked or self.id.startswith(f"{place}-"))

    @property
    def known_id(self) -> str | None:
        """The same if this process has read it, without asking."""
        return self._id

    @abstractmethod
    def identify(self) -> str:
        """Read ``id`` and ``created`` afresh, giving them to an empty store.

        It upgrades an older format, and refuses a newer one.
        """

    @abstractmethod
    def now(self) -> int:
        """The store's time in milliseconds."""

    @abstractmethod
    def notify(self, topic: str) -> None:
        """Wake whoever listens to ``topic``."""

    @abstractmethod
    def listen(self, topic: str) -> Listener:
        """A listener, which polls if the store will not carry notifications."""

    @abstractmethod
    def close(self) -> None:
        """Let go of the connections that the store itself opened."""

    def part(self, *, redis: Callable[[Any], T], sqlite: Callable[[Any], T]) -> T:
        """A feature's implementation for this kind of store, made once."""
        make = redis if self.kind == "redis" else sqlite
        if make not in self._parts:
            self._parts[make] = make(self)
        return cast(T, self._parts[make])

    def wait_for(
        self,
        topic: str,
        look: Callable[[], T | None],
        timeout: float | None,
        what: str,
        every: Callable[[], float] = lambda: LONGEST_SLEEP,
    ) -> T:
        """The first thing that ``look`` finds. It looks when ``topic`` is notified, and each ``every()`` seconds."""
        if (found := look()) is not None:
            return found
        end = time.monotonic() + (float("inf") if timeout is None else timeout)
        with closing(self.listen(topic)) as listener:
            while (found := look()) is None:
                left = end - time.monotonic()
                if left <= 0:
                    raise WaitTimeout(f"gave up waiting for {what} after {timeout:g}s")
                listener.wait(min(left, every(), LONGEST_SLEEP))
        return found

    def _upgrade(self) -> None:
        """Raises ``StoreUnavailable`` unless it gets to the end. By name, since it is built on the layers above."""
        import_module("..upgrade.running", __package__).upgrade(self)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.location}>"
