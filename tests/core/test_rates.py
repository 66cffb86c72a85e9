import pytest

from later_plugins.core.errors import ConfigurationError
from later_plugins.core.rates import looks_like_rate, rate

RATES = {
    "100/m": (100, 60_000),
    " 10  Per Second ": (10, 1_000),
    "20/5m": (20, 300_000),
    "5,000/hour": (5_000, 3_600_000),
    "5k/h": (5_000, 3_600_000),
    "100 requests per 15 minutes": (100, 900_000),
    "10 a day": (10, 86_400_000),
    "500 RPM": (500, 60_000),
    "10qps": (10, 1_000),
    "2M TPM": (2_000_000, 60_000),
    "1.5M tokens/min": (1_500_000, 60_000),
    "5 000/h": (5_000, 3_600_000),
    "once a minute": (1, 60_000),
    "ten emails per second": (10, 1_000),
    "2 million tokens per minute": (2_000_000, 60_000),
    "1,000 API calls daily": (1_000, 86_400_000),
    "0.5/s": (1, 2_000),
    "2.5/s": (2, 800),
}
CAUSES = {
    "100/M": "minutes or months",
    "10/month": "months vary",
    "1,5/s": "must start with a count",
    "-1/s": "must start with a count",
    "5.000/h": "decimals or thousands",
    "0/s": "more than zero",
    "1/0s": "more than zero",
}


@pytest.mark.parametrize(("text", "expected"), RATES.items())
def test_rates_are_read_as_people_type_them(text, expected):
    assert rate(text) == expected
    assert looks_like_rate(text)


@pytest.mark.parametrize(("text", "cause"), CAUSES.items())
def test_a_bad_rate_is_refused_and_not_taken_for_a_name(text, cause):
    assert looks_like_rate(text)
    with pytest.raises(ConfigurationError, match=f"^rate=.*{cause}"):
        rate(text)


@pytest.mark.parametrize("text", ["github", "api/v2", "one/two", "reports daily", "2fa/login", "10 rpm-builds", "100"])
def test_a_name_is_not_a_rate(text):
    assert not looks_like_rate(text)
    with pytest.raises(ConfigurationError, match="is not a rate"):
        rate(text)
