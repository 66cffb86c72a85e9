"""The provider's "not now"."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..core.durations import DAY, MINUTE
from ..core.errors import LaterError
from .headers import Field

if TYPE_CHECKING:
    from .room import WaitingRoom

MOST_TIMES = 1_000
MOST_WAIT = 32 * DAY  # a monthly quota fits


class Wait:
    """How long a provider says to wait: seconds, a duration, an HTTP date, a datetime or a Unix time."""

    def __init__(self, value: object) -> None:
        self._field = Field(value, "RetryAfter", "it waits a minute")

    def counted_from(self, now: int) -> int:
        return max(self._field.waits(now), default=MINUTE)


class RetryAfter(LaterError):
    """Raise it in a job to pause the job's key, and run the job first afterwards with no retry spent.

    ``None``, which is what a missing header gives, waits a minute, as does a value that cannot be read.
    ``room`` picks the one room to pause.
    """

    def __init__(self, when: object, room: WaitingRoom | str | None = None) -> None:
        super().__init__(when)
        self.wait = Wait(when)
        self.room = room

    def __reduce__(self) -> tuple[type[RetryAfter], tuple[object, ...]]:
        return type(self), self.args  # a room may hold a lambda


class WaitedTooLong(LaterError):
    """A job raised ``RetryAfter`` more often, or for longer, than any provider should ask."""
