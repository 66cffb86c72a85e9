"""Whatever a provider sends is read or logged, and fails no job."""

from datetime import datetime, timedelta
from decimal import Decimal
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from later_plugins import JobHandle, RetryAfter, WaitingRoom
from later_plugins.rooms import headers
from later_plugins.rooms.constants import UNIT
from later_plugins.rooms.definition import MOST

NOW = 1_893_499_200_000  # Tuesday 2030-01-01 12:00 UTC
DATE = "Tue, 01 Jan 2030 12:01:30 GMT"
NINETY_SECONDS = [
    *(90, "90.0", " +90\r\n", '"90"', "9e1", b"90", bytearray(b"90"), Decimal(90), Fraction(180, 2), "1m30s"),
    *("90,90", "30, 90", "90,,30,", "30\n90", ["30", b"90"], ("30, 90", None), "1m30s, 12ms", "1 minute, 30 seconds"),
    *("90;w=3600", '"day";r=5;t=90, "second";r=9;t=1', "limit=10, remaining=5, reset=90"),
    *(1_893_499_290, "1893499290.0", 1_893_499_290_000.0, "1893499290000000", 1_893_499_290 * 10**9),
    *(DATE, f"{DATE}, {DATE}", f"30,{DATE}", f"{DATE}, 30", "2030-01-01T12:01:30Z, 2030-01-01T12:00:10.250Z"),
    *("Tuesday, 01-Jan-30 12:01:30 GMT", "Tue Jan  1 12:01:30 2030", "Tue, 01 Jan 2030 07:01:30 EST"),
    *("Tue, 01 Jan 2030 14:01:30 +0200", "Tue, 01 Jan 2030 14:01:30 GMT+2", "Tue, 01 Jan 2030 17:31:30 UTC+05:30"),
    *("Tue Jan 01 2030 14:01:30 GMT+0200 (EET)", "Tue Jan 01 2030 04:01:30 GMT-0800 (PST)"),
    *("Tue Jan  1 04:01:30 PST 2030", "Jan 1, 2030, 12:01:30 PM UTC", "Mon, 01 Jan 2030 12:01:30 GMT"),
]
UNREADABLE = [
    *("", " ", "soon", "NaN", "inf", "-inf", b"\xff", True, {}, [["30"]], object(), 1j, "30, soon", "32/40"),
    *(float("nan"), float("inf"), Decimal("sNaN"), "9" * 2_000, "1," * 100, ["1"] * 100),
    pytest.param(10**5_000, id="huge"),
]
UNREADABLE_WAITS = [
    *(f"Tue, 01 Jan 2030 13:01:30 {zone}" for zone in ("CET", "CST", "IST", "A", "+9900")),
    *(
        "Jan 1, 2030, 12:01:30 CET",
        "2030-01-01T12:01:30",
        datetime(2030, 1, 1, 12, 1, 30),
        "Tue, 32 Jan 2030 12:00 GMT",
    ),
    *(86_400_000, 2**31 - 1, "1e300", timedelta.max, "Fri, 31 Dec 9999 23:59:59 GMT"),
]


@pytest.fixture(autouse=True)
def nothing_logged_yet(monkeypatch):
    monkeypatch.setattr(headers, "_warned", set())


def wait(value):
    return RetryAfter(value).wait.counted_from(NOW)


@pytest.mark.parametrize("value", NINETY_SECONDS)
def test_a_wait_is_read_in_any_form(value, caplog):
    assert (wait(value), caplog.messages) == (90_000, [])


def test_a_comma_joins_two_waits_unless_it_can_only_mark_thousands():
    assert [wait(text) for text in ("30,120", "120,120", "1,000", "1,000, 2,000")] == [120_000, 120_000, 1e6, 2e6]


@pytest.mark.parametrize("value", [0, "-0.5", "-5s", timedelta(seconds=-1), "Sunday, 06-Nov-94 08:49:37 GMT"])
def test_a_moment_that_has_passed_is_no_wait(value):
    assert wait(value) == 0


@pytest.mark.parametrize("value", UNREADABLE + UNREADABLE_WAITS)
def test_an_unreadable_wait_is_a_minute_and_is_logged_once(value, caplog):
    assert [wait(value), wait(value)] == [60_000, 60_000]
    [message] = caplog.messages
    assert "waits a minute" in message
    assert len(message) < 500


def test_the_log_names_the_zone_that_was_not_read(caplog):
    wait("Tue, 01 Jan 2030 13:05:00 CET")
    assert "ends in 'CET'" in caplog.text


def test_a_missing_header_is_not_logged_and_nor_is_the_same_form_again(caplog):
    assert {wait(value) for value in (None, [], "in about 5", "in about 17")} == {60_000}
    assert len(caplog.messages) == 1


def test_a_job_with_an_unreadable_wait_runs_again_in_a_minute(sim):
    answers = ["soon"]

    def refused_once(_):
        if answers:
            raise RetryAfter(answers.pop())

    job_id = sim.send(sim.task(WaitingRoom("api", times=9, period=1), body=refused_once), 0)
    sim.advance(61)
    assert (sim.times(), JobHandle(job_id).status()) == ([0, 60], "succeeded")


def running_job(sim):
    room = WaitingRoom("api", times=9_000, period="1h", cost=1_000)
    sim.send(sim.task(room), 0)
    [job] = sim.started()
    return room, job


@pytest.mark.parametrize(
    ("remaining", "reset", "available"),
    [
        ("870, 45", "12", 45),
        ("870, 45", "3600, 12", 45),
        ([b"45", b"-1"], ["12", "3600"], 45),
        ("120,120", "5, 9, 12", 120),
        ("80;w=3600", b"12", 80),
        ("5,000", 12, 5_000),
        (*['"hour";r=870;t=3600, "burst";r=45;t=12'] * 2, 45),
        ("-3", 12, 0),
        ("-1", 12, 8_000),
        ("1e30", 12, 8_000),
    ],
)
def test_observe_takes_the_lowest_count_until_its_own_reset(sim, remaining, reset, available, caplog):
    room, job = running_job(sim)
    job.inside(room.observe, remaining=remaining, reset=reset)
    sim.advance(11, job.renew)
    assert room.status().available == available
    sim.advance(2, job.renew)
    assert (room.status().available, caplog.messages) == (8_000, [])


def test_what_cannot_be_read_changes_nothing_and_is_logged_once(sim, caplog):
    room, job = running_job(sim)
    for value in ["", "unknown", float("nan"), b"\xff", {}, "32/40"] * 2:
        job.inside(room.observe, remaining=value, reset=12)
        job.inside(room.observe, remaining=5, reset=value)
        job.inside(room.settle, value)
    job.inside(room.observe, remaining="4,999", reset=12)
    for cost in (None, -1, 10**11):
        job.inside(room.settle, cost)
    assert (room.status().available, len(caplog.messages)) == (8_000, 6 * 3 + 1 + 2)
    job.inside(room.settle, b"200, 300")
    assert room.status().available == 8_700


PIECES = st.sampled_from(
    [*'019,;.-+e:" \n\0\u0663\u00b2\ud800', "Tue", "Jan", "2030", "12:00", "GMT", "r=", "t=", "ms"]
)
VALUES = st.one_of(
    st.lists(PIECES, max_size=10).map("".join),
    *(st.text(), st.binary(), st.floats(), st.integers(), st.decimals(), st.fractions()),
    *(st.timedeltas(), st.dates(), st.datetimes(timezones=st.none() | st.timezones())),
)


@settings(derandomize=True, database=None, deadline=None, max_examples=500)
@given(VALUES | st.lists(VALUES, max_size=3))
def test_any_value_gives_figures_that_a_store_can_keep(value):
    field = headers.Field(value, "test", "it is ignored")
    assert all(0 <= amount <= MOST * UNIT for amount in filter(None, field.counts() + field.costs()))
    assert 0 <= wait(value) <= 366 * 86_400_000
