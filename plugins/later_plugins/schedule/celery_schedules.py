"""Celery's ``crontab`` and ``schedule`` objects, known by their attributes so that Celery need not be installed."""

from __future__ import annotations

from typing import Any
from zoneinfo import ZoneInfo

from ..core import zones
from ..core.durations import DAY, HOUR, MINUTE, milliseconds
from .days import Days
from .patterns import MINUTES_A_DAY, Interval, Pattern, on_days


def is_celery_schedule(value: object) -> bool:
    return not isinstance(value, type) and hasattr(value, "remaining_estimate")


def parse_celery(schedule: Any) -> tuple[Pattern, ZoneInfo | None]:
    """Its pattern, and its zone if it has one apart from its app's. A ``ValueError`` gives the cause."""
    own = vars(schedule).get("tz")  # reading the property would fix the zone before the app is configured
    if hasattr(schedule, "day_of_week"):
        pattern = _crontab(schedule)
    elif hasattr(schedule, "run_every"):
        every = milliseconds(schedule.run_every, "rule")
        pattern = _rounded(every) if schedule.relative else Interval(every)
    else:
        raise ValueError("is a kind of Celery schedule that has no rule: give a crontab, a schedule or text")
    return pattern, None if own is None else zones.zone(own)


def celery_zone(schedule: Any, host_zone: str | None, configured: str | None) -> object:
    """The zone in which Celery would read it, or ``None`` if that is the machine's or is hidden in ``nowfun``."""
    if schedule.nowfun is not None:
        return None
    conf = schedule.app.conf
    apps = conf.timezone if schedule._app else host_zone or conf.timezone
    return apps or configured or ("UTC" if conf.enable_utc else None)


def _crontab(crontab: Any) -> Pattern:
    minutes, hours = crontab.minute, crontab.hour
    if not (minutes and hours and crontab.day_of_week and crontab.day_of_month and crontab.month_of_year):
        raise ValueError("never fires: one of its fields is empty")
    # Unlike cron, Celery wants a date to match both of its day fields.
    monthdays, weekdays = ({str(day) for day in days} for days in (crontab.day_of_month, crontab.day_of_week))
    days = Days.of(crontab.month_of_year, monthdays, weekdays, both=True)
    starred = any(str(field).startswith("*") for field in (crontab._orig_minute, crontab._orig_hour))
    return on_days(days, (hour * 60 + minute for hour in hours for minute in minutes), fixed=not starred)


def _rounded(every: int) -> Pattern:
    """With ``relative=True``, Celery rounds each run down to the local day, hour or minute."""
    if every >= DAY:
        return on_days(Days().every(every // DAY), [0], fixed=True)
    every -= every % (HOUR if every >= HOUR else MINUTE if every >= MINUTE else 1)
    if every >= HOUR and DAY % every == 0:
        return on_days(Days(), range(0, MINUTES_A_DAY, every // MINUTE), fixed=False)
    return Interval(every)
