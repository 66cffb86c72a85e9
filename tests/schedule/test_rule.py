import json
import pickle
from datetime import datetime, timedelta, timezone
from pathlib import Path
from types import SimpleNamespace

import pytest

from later_plugins.core.errors import ConfigurationError
from later_plugins.core.settings import overridden
from later_plugins.core.times import END, instant
from later_plugins.schedule import patterns
from later_plugins.schedule.rule import Rule

CASES = json.loads(Path(__file__).with_name("rule_cases.json").read_text())


def upcoming(rule, n, after):
    return [moment.isoformat() for moment in rule.next(n, after=after)]


@pytest.fixture
def host(monkeypatch):
    host = SimpleNamespace(timezone=None)
    monkeypatch.setattr("later_plugins.schedule.rule.default_host", lambda: host)
    monkeypatch.delenv("LATER_TIMEZONE", raising=False)
    with overridden(timezone=None):
        yield host


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case['rule']} {case['timezone']}")
def test_a_rule_fires_at_the_known_instants(case):
    rule = Rule(case["rule"], timezone=case["timezone"])
    assert upcoming(rule, 5, datetime.fromisoformat(case["after"])) == case["next"]
    stored = Rule.from_json(json.loads(json.dumps(rule.to_json())))
    assert upcoming(stored, 5, case["after"]) == case["next"]
    instants = [instant(text) for text in case["next"]]
    assert rule.last(9, instant(case["after"]), instants[-1]) == instants


@pytest.mark.parametrize(
    ("text", "dates"),
    [
        ("first weekday of month", ["02-03", "03-03", "04-01", "05-01", "06-02"]),
        ("last business day of the month", ["01-31", "02-28", "03-31", "04-30", "05-30"]),
        ("31st of month", ["01-31", "03-31", "05-31", "07-31", "08-31"]),
        ("0 0 13 * fri", ["01-17", "01-24", "01-31", "02-07", "02-13"]),
        ("0 0 */2 * fri", ["01-17", "01-31", "02-07", "02-21", "03-07"]),
    ],
)
def test_days_are_counted_within_the_month(text, dates):
    assert [f"{day:%m-%d}" for day in Rule(text, "UTC").next(5, after="2025-01-15")] == dates


def test_an_interval_keeps_to_one_grid_whenever_it_is_asked(host):
    for after in ("2025-01-01 00:00Z", "2025-01-01 00:09:59.999Z"):
        assert upcoming(Rule("10m"), 2, after) == ["2025-01-01T00:10:00+00:00", "2025-01-01T00:20:00+00:00"]


def test_an_anchor_moves_the_grid():
    rule = Rule("2w", "Europe/Paris", anchor="2025-03-17 09:00")
    assert upcoming(rule, 2, "2025-03-10") == ["2025-03-17T09:00:00+01:00", "2025-03-31T10:00:00+02:00"]
    assert Rule.from_json(rule.to_json()) == rule == Rule("14d", anchor="2025-03-03 08:00Z") != Rule("2w")
    with pytest.raises(ConfigurationError, match="anchor= is for intervals"):
        Rule("daily", anchor="2025-03-17 09:00Z")


def test_an_occurrence_a_microsecond_away_is_next():
    second = datetime(2025, 1, 1, tzinfo=timezone.utc)
    assert Rule(1).next(after=second - timedelta(microseconds=1)) == [second]


def test_next_starts_from_now():
    before = datetime.now(timezone.utc)
    [moment] = Rule("1s").next()
    assert before < moment <= datetime.now(timezone.utc) + timedelta(seconds=1)


@pytest.mark.parametrize("n", [-1, 1.5, 10**9, datetime(2025, 1, 1)])
def test_next_refuses_a_bad_count(n):
    with pytest.raises(ConfigurationError, match="n must be"):
        Rule("1s").next(n)


def test_the_zone_is_the_rules_then_the_configured_one_then_the_hosts(host):
    rule = Rule("day at 09:00")
    assert rule.needs_zone
    for use in (rule.next, rule.to_json, lambda: rule.after(0)):
        with pytest.raises(ConfigurationError, match=r"timezone=.*configure\(timezone="):
            use()
    host.timezone = "Asia/Tokyo"
    assert rule.next()[0].tzinfo.key == "Asia/Tokyo"
    with overridden(timezone="Europe/Paris"):
        assert rule.to_json()["timezone"] == "Europe/Paris"
        assert Rule.from_json(rule.to_json()) == rule
        assert rule.in_zone("america/lima").next()[0].tzinfo.key == "America/Lima"
    assert not rule.in_zone("UTC").needs_zone


@pytest.mark.parametrize("text", ["1d", "every hour", "* * * * *", "*/15 * * * *", "2-59/5 * * * *"])
def test_a_rule_that_is_the_same_everywhere_needs_no_zone(host, text):
    assert not Rule(text).needs_zone
    assert Rule(text).to_json() == Rule(text, "Asia/Kathmandu").to_json()


def test_rules_are_values():
    rule = Rule("weekday at 9am", "Europe/Paris")
    assert len({rule, Rule(rule), pickle.loads(pickle.dumps(rule)), Rule("0 9 * * 1-5", "Europe/Paris")}) == 1
    assert rule != rule.in_zone("Asia/Tokyo")
    assert rule != Rule("weekday at 9pm", "Europe/Paris")
    assert repr(rule) == "<Rule every weekday at 09:00 (Europe/Paris)>"


def test_the_stored_form_is_stable():
    assert Rule("10m").to_json() == {"format": 1, "every": 600_000, "offset": 0}
    assert Rule("last friday of march at 9:00, 17:00", "UTC").to_json() == {
        "format": 1,
        "months": [3],
        "monthdays": [],
        "weekdays": ["5L"],
        "both": False,
        "times": [{"hours": [9, 17], "minutes": [0]}],
        "fixed": True,
        "timezone": "UTC",
    }


@pytest.mark.parametrize(("data", "cause"), [({"format": 9}, "format 9.*upgrade"), ({}, "to_json"), ("1s", "to_json")])
def test_an_unknown_stored_form_is_refused(data, cause):
    with pytest.raises(ConfigurationError, match=cause):
        Rule.from_json(data)


def test_last_does_no_more_work_for_a_longer_gap(monkeypatch):
    looked_at, passes = [], patterns.passes
    monkeypatch.setattr(patterns, "passes", lambda wall, zone: looked_at.append(wall) or passes(wall, zone))
    until = instant("2150-06-01 12:00Z")
    assert Rule("* * * 1-11 *", "Europe/Paris").last(3, 0, until) == [until - 120_000, until - 60_000, until]
    assert len(looked_at) == 3
    assert Rule("1s").last(2, 0, until + 999) == [until - 1_000, until]


@pytest.mark.parametrize("text", ["1d", "daily"])
def test_occurrences_lie_between_1970_and_2200(text):
    rule = Rule(text, "UTC")
    assert rule.last(1, 0, 10**18) == [END - 86_400_000]
    assert rule.after(END - 86_400_000) is rule.after(10**18) is None
    assert rule.last(5, -(10**18), 0) == [rule.after(-(10**18))] == [0]


def test_a_wildcard_rule_that_lies_wholly_in_gaps_has_no_next():
    assert Rule("*/30 2 * 3 sun#2", "America/New_York").after(instant("2025-01-01 00:00Z")) is None
