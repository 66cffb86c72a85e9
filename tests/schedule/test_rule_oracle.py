"""Rules against a clock that is watched minute by minute, around real changes of offset."""

import random
from calendar import monthrange
from datetime import datetime, timedelta, timezone
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest

from later_plugins.schedule.rule import Rule

MINUTE, DAY = 60_000, 86_400_000
YEARS = {
    **dict.fromkeys(["UTC", "Asia/Kolkata", "America/New_York", "Europe/Paris", "Europe/Dublin"], 2025),
    **dict.fromkeys(["America/Santiago", "America/Havana", "Asia/Beirut", "Africa/Cairo", "America/Nuuk"], 2025),
    **dict.fromkeys(["Australia/Lord_Howe", "Pacific/Chatham", "Antarctica/Troll", "Africa/Casablanca"], 2024),
    "America/Los_Angeles": 2150,
    "America/St_Johns": 2006,  # went back from 00:01 into the day before
    "America/Sao_Paulo": 2018,
    "Asia/Kathmandu": 1985,
    "Asia/Pyongyang": 2018,
    "Pacific/Apia": 2011,  # had no 30 December
    "Pacific/Kwajalein": 1993,
}


def clock(ms, zone):
    return datetime.fromtimestamp(ms // 1000, zone).replace(tzinfo=None)


def changes(zone, year):
    start = int(datetime(year, 1, 1, tzinfo=timezone.utc).timestamp()) * 1000
    days = range(start, start + 367 * DAY, DAY)
    return [a for a, b in pairwise(days) if clock(b, zone) - clock(a, zone) != timedelta(days=1)] or [start]


def random_cron(rng):
    """A cron line, whether its times are fixed, and a test of a wall time that shares no code with the parser."""
    m, h, step = rng.randrange(60), rng.choice([0, 1, 2, 3, 23, rng.randrange(24)]), rng.choice([2, 5, 15, 20])
    minute, minutes = rng.choice(
        [("*", range(60)), (f"*/{step}", range(0, 60, step)), ("0", [0]), (f"{m}", [m]), (f"0,30,{m}", [0, 30, m])]
    )
    hour, hours = rng.choice(
        [("*", range(24)), ("*/2", range(0, 24, 2)), (f"{h}", [h]), ("0-3", range(4)), (f"2,23,{h}", [2, 23, h])]
    )
    days, on = rng.choice(
        [
            *[("* * *", lambda t: True)] * 5,
            ("* * 0", lambda t: t.weekday() == 6),
            ("* * 1-6", lambda t: t.weekday() != 6),
            ("* 3,10,12 *", lambda t: t.month in (3, 10, 12)),
            ("L * *", lambda t: t.day == monthrange(t.year, t.month)[1]),
            ("* * 0L,6#1", lambda t: (t.weekday(), (t + timedelta(7)).month != t.month) == (6, True) or first_sat(t)),
            ("1-9,30 * 6", lambda t: t.day <= 9 or t.day == 30 or t.weekday() == 5),
            ("*/2 * 5-7", lambda t: t.day % 2 == 1 and t.weekday() >= 4),
            ("2-30 * */2", lambda t: 2 <= t.day <= 30 and t.weekday() in (6, 1, 3, 5)),
        ]
    )
    return (
        f"{minute} {hour} {days}",
        "*" not in minute + hour,
        lambda t: t.minute in minutes and t.hour in hours and on(t),
    )


def first_sat(t):
    return t.weekday() == 5 and t.day <= 7


def watch(start, end, zone):
    """For each minute: its instant, what the clock shows, and the wall times that it reaches for the first time."""
    latest = clock(start, zone)
    for ms in range(start + MINUTE, end + 1, MINUTE):
        shown, new = clock(ms, zone), []
        while latest < shown:
            latest += timedelta(minutes=1)
            new.append(latest)
        yield ms, shown, new


@pytest.mark.parametrize(("name", "year"), YEARS.items())
def test_rules_agree_with_a_watched_clock(name, year):
    rng, zone, fired = random.Random(name), ZoneInfo(name), 0
    for day in changes(zone, year):
        start, end = day - DAY, day + 2 * DAY
        minutes = list(watch(start, end, zone))
        change = next((ms for ms, _, new in minutes if len(new) != 1), day)
        for _ in range(12):
            text, fixed, matches = random_cron(rng)
            rule = Rule(text, name)
            expected = [ms for ms, shown, new in minutes if any(map(matches, new if fixed else [shown]))]
            fired += len(expected)
            assert rule.last(10_000, start, end) == expected, text
            for ms in [start, change - 1, change, *(change + rng.randint(-7_200_000, 7_200_000) for _ in range(4))]:
                later = [due for due in expected if due > ms][:70]
                assert [t.timestamp() * 1000 for t in rule.next(len(later), after=clock_utc(ms))] == later, text
                assert rule.after(ms) == later[0] if later else rule.after(ms) > end, text
                assert rule.last(3, start, ms) == [due for due in expected if due <= ms][-3:], text
    assert fired


def clock_utc(ms):
    return datetime(1970, 1, 1, tzinfo=timezone.utc) + timedelta(milliseconds=ms)
