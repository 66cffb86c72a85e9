"""When a recurring job is due."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from datetime import date, datetime, tzinfo
from datetime import timezone as fixed_offset
from itertools import islice, takewhile
from typing import Any, Protocol
from zoneinfo import ZoneInfo

from ..core import zones
from ..core.durations import Duration
from ..core.errors import ConfigurationError
from ..core.hosts import default_host
from ..core.settings import settings
from ..core.times import END, NEEDS_ZONE, instant, local_date, to_datetime
from . import patterns
from .celery_schedules import celery_zone, is_celery_schedule
from .description import describe
from .grammar import parse
from .patterns import Calendar, Interval, Pattern

_FORMAT = 1
_STRIDE_FORMAT = 2  # so that a release that knows no strides refuses the rule, and does not run it every week
_NEEDS_OWN_ZONE = 'give timezone="Europe/Paris" or the like, since none can be read from nowfun= or enable_utc=False'
_MOST = 100_000


class CelerySchedule(Protocol):
    """Celery's ``crontab(...)`` or ``schedule(...)``."""

    def remaining_estimate(self, last_run_at: datetime) -> object: ...


class Rule:
    """An interval, a cron line, English such as ``"weekday at 09:00"``, or Celery's ``crontab(...)``. Immutable.

    An interval counts from the epoch, or through ``anchor``. A wall-clock rule with no ``timezone`` looks the default
    one up when it is used, so it can be declared before ``configure()`` is called.
    """

    __slots__ = ("_celery", "_pattern", "_zone")
    _pattern: Pattern
    _zone: ZoneInfo | None
    _celery: object

    def __init__(
        self,
        rule: Duration | Rule | CelerySchedule,
        timezone: str | tzinfo | None = None,
        *,
        anchor: date | str | None = None,
    ) -> None:
        self._pattern, own = (rule._pattern, rule._zone) if isinstance(rule, Rule) else parse(rule)
        self._celery = rule._celery if isinstance(rule, Rule) else rule if is_celery_schedule(rule) else None
        self._zone = own if timezone is None else zones.zone(timezone)
        if own and self._zone and own.key != self._zone.key:
            raise ConfigurationError(f"the rule is in {own.key}, but timezone={self._zone.key!r}: give only one zone")
        if anchor is None:
            return
        if isinstance(self._pattern, Interval):
            every = self._pattern.every
            self._pattern = Interval(every, instant(anchor, "anchor", self._known_zone()) % every)
        elif self._pattern.days.stride > 1:
            days = self._pattern.days.through(local_date(anchor, "anchor", self._known_zone()))
            self._pattern = replace(self._pattern, days=days)
        else:
            raise ConfigurationError(
                f'anchor= is for intervals such as "2w" and for "every other friday", and {self!r} has its own times'
            )

    @property
    def needs_zone(self) -> bool:
        """Whether the rule goes by the wall clock and has no zone of its own."""
        return self._zone is None and isinstance(self._pattern, Calendar)

    @property
    def identity(self) -> dict[str, Any]:
        """The parsed form with only the rule's own zone, so that no setting changes it."""
        own = self._zone.key if self._zone and isinstance(self._pattern, Calendar) else None
        return {**self._pattern.to_json(), "timezone": own}

    def in_zone(self, timezone: str | tzinfo) -> Rule:
        """The same rule in this zone, in place of any that it had."""
        return self._of(self._pattern, zones.zone(timezone))

    def default_zone(self, host_zone: str | None) -> ZoneInfo | None:
        """The zone that applies if the rule has none, for a job whose host is in ``host_zone``."""
        configured = settings().timezone
        name = celery_zone(self._celery, host_zone, configured) if self._celery else configured or host_zone
        return zones.zone(name) if name else None

    def next(self, n: int = 1, after: date | str | None = None) -> list[datetime]:
        """The first ``n`` occurrences later than ``after`` (by default, now), in the rule's zone."""
        if isinstance(n, bool) or not isinstance(n, int) or not 0 <= n <= _MOST:
            raise ConfigurationError(f"n must be a whole number from 0 to {_MOST:,}; give a time as after=")
        zone = self._known_zone()
        after = datetime.now(fixed_offset.utc) if after is None else after
        if isinstance(after, datetime):  # rounding up would lose an occurrence that is microseconds away
            after = after.replace(microsecond=after.microsecond - after.microsecond % 1_000)
        found = islice(self._walk(instant(after, "after", zone) + 1, 1), n)
        return [to_datetime(ms).astimezone(zone or fixed_offset.utc) for ms in found]

    def after(self, ms: int) -> int | None:
        """The first occurrence later than ``ms``, or ``None`` if there is none up to the end of 2200."""
        return next(self._walk(max(ms + 1, 0), 1), None) if ms < END else None

    def last(self, count: int, after_ms: int, until_ms: int) -> list[int]:
        """The latest ``count`` occurrences in ``(after_ms, until_ms]``, oldest first. Walks back from the end."""
        if until_ms <= after_ms or until_ms < 0:
            return []
        found = takewhile(lambda ms: ms > after_ms, self._walk(min(until_ms, END - 1), -1))
        return list(islice(found, count))[::-1]

    def describe(self) -> str:
        """The rule in English, with its zone if that matters and is known."""
        zone = self._deciding_zone()
        return describe(self._pattern) + (f" ({zone.key})" if zone else "")

    def to_json(self) -> dict[str, Any]:
        """The parsed form. It holds a wall-clock rule's zone, so it means the same in every process."""
        zone = {"timezone": self._required_zone().key} if isinstance(self._pattern, Calendar) else {}
        form = self._pattern.to_json()
        return {"format": _STRIDE_FORMAT if "stride" in form else _FORMAT, **form, **zone}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Rule:
        """The rule that ``to_json`` gave this for."""
        try:
            if data["format"] not in (_FORMAT, _STRIDE_FORMAT):
                raise ConfigurationError(
                    f"a stored rule has format {data['format']!r}, which is unknown: upgrade later-plugins"
                )
            pattern = patterns.from_json(data)
            return cls._of(pattern, zones.zone(data["timezone"]) if isinstance(pattern, Calendar) else None)
        except (KeyError, TypeError) as error:
            raise ConfigurationError(f"this is not what Rule.to_json() returns: {error!r}") from None

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Rule):
            return NotImplemented
        return self._pattern == other._pattern and str(self._deciding_zone()) == str(other._deciding_zone())

    def __hash__(self) -> int:
        return hash(self._pattern)  # not the zone, which configure() may yet supply

    def __repr__(self) -> str:
        return f"<Rule {self.describe()}>"

    @classmethod
    def _of(cls, pattern: Pattern, zone: ZoneInfo | None) -> Rule:
        rule = cls.__new__(cls)
        rule._pattern, rule._zone, rule._celery = pattern, zone, None
        return rule

    def _walk(self, start: int, direction: int) -> Iterator[int]:
        if isinstance(self._pattern, Interval):
            return self._pattern.walk(start, direction)
        return self._pattern.walk(start, direction, self._required_zone())

    def _known_zone(self) -> ZoneInfo | None:
        if self._zone:
            return self._zone
        host = default_host() if self._celery or settings().timezone is None else None
        return self.default_zone(host.timezone if host else None)

    def _deciding_zone(self) -> ZoneInfo | None:
        return self._known_zone() if isinstance(self._pattern, Calendar) else None

    def _required_zone(self) -> ZoneInfo:
        zone = self._known_zone()
        if zone is None:
            fix = _NEEDS_OWN_ZONE if self._celery else NEEDS_ZONE
            raise ConfigurationError(f"the rule {self.describe()!r} goes by the wall clock and has no zone: {fix}")
        return zone
