"""The provider's "not now"."""

from __future__ import annotations

import re
from datetime import datetime, timedelta, timezone
from decimal import Decimal
from email.utils import parsedate_to_datetime
from typing import TYPE_CHECKING

from ..core.durations import DAY, MINUTE, SECOND, Duration, milliseconds
from ..core.errors import ConfigurationError, LaterError
from ..core.text import shown
from ..core.times import instant, looks_like_time

if TYPE_CHECKING:
    from .room import WaitingRoom

MOST_TIMES = 1_000
MOST_WAIT = 32 * DAY  # a monthly quota fits
_MAX_TEXT = 200
_EARLIEST_TIMESTAMP = 1_000_000_000 * SECOND  # as a duration, over 31 years


class Wait:
    """How long a provider says to wait: seconds, a duration, an HTTP date, a datetime or a Unix time."""

    def __init__(self, value: object, what: str) -> None:
        self._until: int | None = None
        self._delay = 0
        value = value.decode("latin-1") if isinstance(value, bytes) else value
        if isinstance(value, str) and len(value) > _MAX_TEXT:
            raise ConfigurationError(f"{what}={shown(value)} has more than {_MAX_TEXT} characters")
        if isinstance(value, str) and re.fullmatch(r"\s*\d{1,10}(, \d{1,10})+\s*", value):  # a repeated header
            value = max(map(int, value.split(",")))
        text = str(value) if isinstance(value, str | float | Decimal | timedelta) else shown(value)
        if re.fullmatch(r"\s*\d{13}\s*", text):  # a Unix time in milliseconds
            value = f"{value}ms"
        if isinstance(value, str) and re.match(r"\s*[A-Za-z]{3,9},? .*\d:\d\d", value):
            try:
                moment = parsedate_to_datetime(value)
            except (ValueError, OverflowError):
                raise ConfigurationError(f"{what}={value[:60]!r} is not a valid HTTP date") from None
            self._until = instant(moment.replace(tzinfo=moment.tzinfo or timezone.utc), what)
        elif looks_like_time(value):
            self._until = instant(value, what)
        elif not re.fullmatch(r"\s*-[\d.]+\s*|-\d+ days?, .*", text):  # a moment that has just passed
            self._delay = milliseconds(value, what)
            if self._delay >= _EARLIEST_TIMESTAMP:
                self._until = self._delay

    def counted_from(self, now: int) -> int:
        return self._delay if self._until is None else max(self._until - now, 0)


class RetryAfter(LaterError):
    """Raise it in a job to pause the job's key, and run the job first afterwards with no retry spent.

    ``None``, which is what a missing header gives, waits a minute. ``room`` picks the one room to pause.
    """

    def __init__(self, when: Duration | datetime | None, room: WaitingRoom | str | None = None) -> None:
        super().__init__(when)
        self.wait = Wait(
            MINUTE / SECOND if when is None or (isinstance(when, str | bytes) and not when) else when, "RetryAfter"
        )
        self.room = room

    def __reduce__(self) -> tuple[type[RetryAfter], tuple[object, ...]]:
        return type(self), self.args  # a room may hold a lambda


class WaitedTooLong(LaterError):
    """A job raised ``RetryAfter`` more often, or for longer, than any provider should ask."""
