"""Dates that cron's own fields cannot give: nearest weekdays and strides."""

from datetime import date, datetime, timedelta, timezone

import pytest

from later_plugins import ConfigurationError, Rule

DAYS = [date(2027, 1, 1) + timedelta(n) for n in range(3 * 365 + 1)]


def dates(rule, n, after):
    return [str(moment.date()) for moment in rule.next(n, after=after)]


@pytest.mark.parametrize("number", [1, 2, 15, 28, 29, 30, 31])
def test_the_nearest_weekday_stays_in_its_month(number):
    expected = [
        min(
            (day for day in DAYS if day.replace(day=1) == aim.replace(day=1) and day.weekday() < 5),
            key=lambda day: abs(day - aim),
        )
        for aim in DAYS
        if aim.day == number
    ]
    rule = Rule(f"0 6 {number}W * *", "UTC")
    found = rule.next(len(expected), after=DAYS[0])
    assert [moment.date() for moment in found] == expected
    instants = [int(moment.timestamp()) * 1000 for moment in found]
    assert rule.last(len(instants), 0, instants[-1]) == instants
    assert [rule.after(ms - 1) for ms in instants] == instants


def test_a_stride_runs_on_through_a_year_of_53_weeks_both_ways():
    rule = Rule("every other friday at 10:00", "UTC", anchor="2026-12-18")
    assert dates(rule, 4, "2026-12-01") == ["2026-12-04", "2026-12-18", "2027-01-01", "2027-01-15"]
    instants = [int(moment.timestamp()) * 1000 for moment in rule.next(4, after="2026-12-01")]
    assert rule.last(4, 0, instants[-1]) == instants


@pytest.mark.parametrize(
    "anchor", ["2027-03-19", date(2027, 3, 13), "2027-03-05 23:30", datetime(2027, 3, 20, 2, tzinfo=timezone.utc)]
)
def test_an_anchor_picks_the_first_such_day_from_its_local_date_on(anchor):
    rule = Rule("every other friday at 18:00", "America/Los_Angeles", anchor=anchor)
    assert dates(rule, 2, "2027-03-10") == ["2027-03-19", "2027-04-02"]


def test_an_anchor_needs_a_zone_only_if_it_is_an_instant():
    rule = Rule("fortnightly at 9", anchor="2027-03-02").in_zone("Asia/Tokyo")
    assert dates(rule, 2, "2027-03-01") == ["2027-03-02", "2027-03-16"]
    with pytest.raises(ConfigurationError, match="depends on the zone"):
        Rule("fortnightly at 9", anchor="2027-03-02 20:00Z")


def test_a_stride_is_stored_and_described_with_its_phase():
    even, odd = (Rule("every other day at 9", "UTC", anchor=day) for day in ("1970-01-03", "1970-01-04"))
    assert Rule.from_json(odd.to_json()) == odd != even
    assert odd.describe() == "every 2 days at 09:00, counted from 1970-01-02 (UTC)"
    assert (odd.to_json()["format"], Rule("daily", "UTC").to_json()["format"]) == (2, 1)
