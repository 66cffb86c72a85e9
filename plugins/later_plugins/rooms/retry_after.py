"""The provider's "not now"."""

from __future__ import annotations

from datetime import timedelta
from typing import TYPE_CHECKING

from ..core.durations import DAY, MINUTE, describe
from ..core.errors import LaterError
from .headers import Field

if TYPE_CHECKING:
    from .room import WaitingRoom

MOST_TIMES = 1_000
MOST_WAIT = 32 * DAY  # a monthly quota fits


class Wait:
    """How long a provider says to wait: seconds, a duration, an HTTP date, a datetime or a Unix time."""

    def __init__(self, value: object, default: int = MINUTE) -> None:
        self._field, self._default = Field(value, "RetryAfter", "it waits a minute"), default
        self.guessed = value is None
        """Whether the provider named no wait. A value that cannot be read is found out by ``counted_from``."""

    def counted_from(self, now: int) -> int:
        waits = self._field.waits(now)
        self.guessed = not waits
        return max(waits, default=self._default)


class RetryAfter(LaterError):
    """Raise it in a job to pause the job's key, and run the job first afterwards with no retry spent.

    ``None``, which is what a missing header gives, waits a minute, as does a value that cannot be read.
    ``room`` picks the one room to pause.
    """

    limits: frozenset[str] | None = None
    """The very limits to pause, where they are known."""

    def __init__(self, when: object, room: WaitingRoom | str | None = None) -> None:
        super().__init__(when)
        self.wait = Wait(when)
        self.room = room

    def __reduce__(self) -> tuple[type[RetryAfter], tuple[object, ...]]:
        return type(self), self.args  # a room may hold a lambda


class Refused(RetryAfter):
    """A refusal that was read from a reply. With a ``wait`` of zero, the store backs off."""

    def __init__(self, wait: int, limits: frozenset[str] | None = None) -> None:
        super().__init__(wait)
        self.wait, self.limits = Wait(timedelta(milliseconds=wait) if wait else None, default=0), limits

    def __str__(self) -> str:
        return "the provider refused the call" + (f", and asks for {describe(self.args[0])}" if self.args[0] else "")


class WaitedTooLong(LaterError):
    """A job raised ``RetryAfter`` more often, or for longer, than any provider should ask."""
