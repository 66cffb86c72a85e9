from datetime import date, datetime, time, timedelta, timezone
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from later_plugins.core.errors import ConfigurationError
from later_plugins.core.times import END, instant, looks_like_time, to_datetime

PARIS = ZoneInfo("Europe/Paris")
SPELLINGS = {
    "2025-09-01T07:00:00+00:00": [
        "2025-09-01 09:00",
        "2025-09-01T09:00:00",
        "2025-09-01 9:00",
        "2025/09/01 09:00",
        "  2025-9-1   9AM\n",
        "2025.09.01 09.00",
        "2025-09-01 at 9:00\u202fa.m.",
        "20250901T090000",
        "1 Sep 2025 09:00",
        "1st of September 2025, 9h00",
        "Monday, Sept. 1, 2025 at 9am",
        "2025-09-01 16:00 asia/tokyo",
        "2025-09-01T09:00:00+02:00[Europe/Paris]",
        "Mon Sep  1 09:00:00 2025",
        "Mon Sep  1 07:00:00 AM UTC 2025",
        "Mon Sep  1 10:00:00 +03 2025",
        "Mon Sep 1 00:00:00 2025 -0700",
        "Mon Sep 01 2025 09:00:00 GMT+0200 (Mitteleurop\u00e4ische Sommerzeit)",
        "2025-09-01 09:00:00 +0200 CEST",
        "2025-09-01T07:00Z[UTC]",
        "2025-09-01 08:00 (GMT+1)",
        "01/Sep/2025:07:00:00 +0000",
        "9am on 1 September 2025",
        "on Monday the 1st of September 2025 - 9 o'clock",
        "2025-Sep-01 07:00, UTC",
        "Sep-01-2025 0900 hrs",
        "2025-09-01T07:00Z[Asia/Tokyo]",
        "2025-09-01 03:00:00-04:00",
        "2025-09-01T03:00-04:00",
    ],
    "2025-09-01T09:00:00+00:00": ["2025-09-01T09:00:00Z", "2025-09-01t09:00z", "Mon, 01 Sep 2025 09:00:00 GMT"],
    "2025-09-01T13:00:00+00:00": ["2025-09-01 09:00 -04:00", "2025-09-01T09:00-0400", "2025-09-01 9am UTC\u22124"],
    "2025-09-01T10:00:00+00:00": ["2025-09-01 noon", "2025-09-01 12pm"],
    "2025-08-31T22:00:00+00:00": ["2025-09-01", "2025-09-01 12am", "2025-09-01 12:00 midnight", date(2025, 9, 1)],
    # The clocks skip 02:30 on the first of these days, and show it twice on the second.
    "2025-03-30T01:00:00+00:00": ["2025-03-30 02:30", "2025-03-30 02:30 Europe/Paris", datetime(2025, 3, 30, 2, 0)],
    "2025-10-26T00:30:00+00:00": ["2025-10-26 02:30", datetime(2025, 10, 26, 2, 30)],
    "2025-10-26T01:30:00+00:00": [
        datetime(2025, 10, 26, 2, 30, fold=1),
        datetime(2025, 10, 26, 2, 30, fold=1, tzinfo=PARIS),
    ],
}
REFUSED = [
    ("01/09/2025 09:00", "day or the month first"),
    ("2025-02-30 09:00", "no such day"),
    ("2025-13-01", "no such month"),
    ("2025-09-01 25:00", "no such hour"),
    ("2025-09-01 13pm", "no such hour"),
    ("2025-09-01 09:60", "no such minute"),
    ("2025-09-01 09:00 CST", "ends in 'CST'"),
    ("2025-09-01 09:00 -17:00", "no such offset"),
    *((f"2025-09-01 {span}", "span of hours") for span in ["09:00-10:00", "9am-11", "9:00-5", "9am-11:00"]),
    ("2025-09-01-0930", "time of day or in an offset"),
    ("2025-09-01T09:00+02:00[America/New_York]", "not that of 'America/New_York'"),
    ("2025-09-01 09:00 +0200 UTC", "not that of 'UTC'"),
    ("2025-09-01 09:00 Europe/Pariss", "did you mean 'Europe/Paris'"),
    ("Mon Sep  1 09:00:00 CEST 2025", "ends in 'CEST'"),
    ("2025-09-01 12:00 - 13:00", "ends in '- 13:00'"),
    ("2025-09-01 9-11", "span of hours"),
    ("2025-09-01 12:30 noon", "two different times"),
    ("Tue 1 Sep 2025", "is a Monday"),
    ("09:00", "full date"),
    ("10m", "delay="),
    (" ", "empty"),
    ("1756710000", "timestamp or a delay"),
    (600, "timestamp or a delay"),
    (1756710000.5, "timestamp or a delay"),
    (timedelta(minutes=1), "delay="),
    (time(9), "not a time"),
    (None, "not a time"),
    ("1969-12-31 23:59Z", "1970 to 2200"),
    ("2201-01-01 00:00Z", "1970 to 2200"),
    (datetime.max, "1970 to 2200"),
    (date.min, "1970 to 2200"),
]


@pytest.mark.parametrize(("value", "utc"), [(value, utc) for utc, values in SPELLINGS.items() for value in values])
def test_a_time_is_read_as_people_type_it(value, utc):
    assert to_datetime(instant(value, zone=PARIS)).isoformat() == utc
    assert looks_like_time(value)


@pytest.mark.parametrize(("value", "cause"), REFUSED)
def test_a_refusal_names_the_option_and_the_cause(value, cause):
    with pytest.raises(ConfigurationError, match=f"^deadline=.*{cause}"):
        instant(value, "deadline", PARIS)


@pytest.mark.parametrize("value", ["2025-09-01 09:00", datetime(2025, 9, 1, 9), date(2025, 9, 1)])
def test_a_wall_clock_time_needs_a_zone(value):
    with pytest.raises(ConfigurationError, match=r"timezone=.*configure\(timezone="):
        instant(value)


def test_parts_of_a_millisecond_round_up():
    assert instant(datetime(1970, 1, 1, 0, 0, 1, 1, tzinfo=timezone.utc)) == 1001
    assert instant("1970-01-01T00:00:01.000000001Z") == 1001
    assert instant("1970-01-01T00:00:01,25Z") == 1250


def test_an_hour_added_to_an_aware_datetime_is_not_cut_short_by_a_gap():
    start = datetime(2025, 3, 30, 1, 30, tzinfo=PARIS)
    assert instant(start + timedelta(hours=1)) - instant(start) == 3_600_000


@pytest.mark.parametrize("value", ["2h", "1.5h", "30", "10 min", "1 month", "PT10M", "-5m", "", 30, timedelta(1), None])
def test_a_duration_does_not_look_like_a_time(value):
    assert not looks_like_time(value)


@pytest.mark.parametrize("value", ["01/09/2025", "2025-02-30", "March 1"])
def test_a_bad_date_still_looks_like_a_time(value):
    assert looks_like_time(value)


def test_long_text_is_refused_unread():
    with pytest.raises(ConfigurationError, match="more than 200 characters") as refusal:
        instant("2025-09-01 " + "9" * 1_000_000)
    assert len(str(refusal.value)) < 200


@settings(derandomize=True, database=None, deadline=None)
@given(st.integers(0, END - 1), st.sampled_from(["UTC", "Asia/Kathmandu", "America/St_Johns"]))
def test_iso_text_reads_back_as_the_same_instant(ms, name):
    assert instant(to_datetime(ms).astimezone(ZoneInfo(name)).isoformat()) == ms


STARTS = ["", "2025-03-30", "2200-12-31 ", "1970-01-01T", "0000-00-00", "Mon, 1 Sep 2025 ", "\u017fep 1 2025"]
PIECES = [*"0129:-+/., TZh[]\0\u0663\u00b2", "02:30", "24", "99", "pm", "noon", "UTC", "Europe/Paris", "a/../b"]


@settings(derandomize=True, database=None, deadline=None, max_examples=400)
@given(st.sampled_from(STARTS), st.lists(st.sampled_from(PIECES), max_size=8).map("".join) | st.text())
def test_any_text_gives_an_instant_or_our_own_error(start, rest):
    try:
        ms = instant(start + rest, zone=PARIS)
    except ConfigurationError:
        return
    assert 0 <= ms < END
    assert looks_like_time(start + rest)
