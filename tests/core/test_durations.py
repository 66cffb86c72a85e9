from contextlib import suppress
from datetime import timedelta
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from later_plugins.core.durations import LONGEST, describe, milliseconds, seconds
from later_plugins.core.errors import ConfigurationError

SECONDS = {
    "30": 30,
    "30s": 30,
    "10m": 600,
    " 10 min ": 600,
    "10 Minutes": 600,
    "1h30m": 5400,
    "1h 30m": 5400,
    "1H30M": 5400,
    "1 hour, 30 minutes": 5400,
    "1 hour and 30 minutes": 5400,
    "1.5h": 5400,
    "90 seconds": 90,
    "1 hour": 3600,
    "an hour": 3600,
    "24H": 86400,
    "2 days": 172800,
    "1w": 604800,
    "500ms": 0.5,
    "PT10M": 600,
    "P1DT1S": 86401,
    "6m0s": 360,
    "1s500000\u00b5s": 1.5,
    "twenty-five minutes": 1500,
    "half an hour": 1800,
    "an hour and a half": 5400,
    "two and a half days": 216000,
    "in 10 min.": 600,
    "an hour and 10 minutes from now": 4200,
    "2 hours and a half": 9000,
    "30-minute": 1800,
    "a fortnight": 1209600,
    "P0Y0M0DT0H5M0S": 300,
    "0:10:00": 600,
    "1 day, 0:00:01.5": 86401.5,
    "10\N{NO-BREAK SPACE}min\n": 600,
}
CAUSES = {
    "": "empty",
    "-5m": "negative",
    "10M": "minutes or months",
    "1mo": "months vary.*use a rule",
    "P1M": "months vary",
    "1y": "years vary",
    "P0Y10M": "months vary",
    "5m.30s": "part two units or start a fraction",
    "1:30": "hours or minutes",
    "one thirty": "no unit",
    "1h30": "no unit on 30",
    "1,500s": "decimals or thousands",
    "10m ago": "unknown word 'ago'",
    "10 minuets": "did you mean 'minutes'",
    "1m 2min": "twice",
    "nan": "not a number",
    "1" * 201: "more than 200 characters",
}


@pytest.mark.parametrize(("text", "expected"), SECONDS.items())
def test_durations_are_read_as_people_type_them(text, expected):
    assert seconds(text) == expected


@pytest.mark.parametrize(("text", "cause"), CAUSES.items())
def test_a_refusal_names_the_option_and_the_cause(text, cause):
    with pytest.raises(ConfigurationError, match=f"^period=.*{cause}"):
        milliseconds(text, "period")


@pytest.mark.parametrize(
    ("value", "expected"),
    [(2, 2000), (0.1 + 0.2, 300), (0.0001, 1), (Decimal("1.5"), 1500), (timedelta(hours=1), 3.6e6)],
)
def test_numbers_are_seconds_rounded_up_to_a_millisecond(value, expected):
    assert milliseconds(value) == expected


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (True, "not a duration"),
        (None, "not a duration"),
        (0, "more than zero"),
        (timedelta(seconds=-1), "negative"),
        (float("nan"), "not a number"),
        (float("inf"), "100 years"),
        (Decimal("1e999999"), "100 years"),
        pytest.param(1 << 10_000_000, "100 years", id="huge"),
    ],
)
def test_other_values_are_refused(value, cause):
    with pytest.raises(ConfigurationError, match=cause):
        milliseconds(value, positive=True)


@given(st.integers(0, LONGEST))
def test_a_described_duration_reads_back(ms):
    assert milliseconds(describe(ms)) == ms


PIECES = st.sampled_from([*"0159.,:- PTMmshdwe+", "ms", "and", "min", "an", "\n", "²", "٣"])


@given(st.text() | st.lists(PIECES, max_size=8).map("".join) | st.floats() | st.decimals() | st.timedeltas())
def test_anything_is_either_read_or_refused_with_our_error(value):
    with suppress(ConfigurationError):
        assert 0 <= milliseconds(value) <= LONGEST
