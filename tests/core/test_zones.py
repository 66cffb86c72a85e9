from datetime import datetime, timedelta, timezone

import pytest

from later_plugins.core.errors import ConfigurationError
from later_plugins.core.zones import zone

HOURS_IN_JULY = [
    (" europe/paris ", 2),
    ("Z", 0),
    (timezone.utc, 0),
    ("UTC+2", 2),
    ("gmt-8", -8),
    ("+02:00", 2),
    ("Etc/GMT+2", -2),
    (timezone(timedelta(hours=1), "CET"), 1),
]


@pytest.mark.parametrize(("value", "hours"), HOURS_IN_JULY)
def test_a_zone_is_a_name_or_an_offset(value, hours):
    assert datetime(2027, 7, 1, tzinfo=zone(value)).utcoffset() == timedelta(hours=hours)


@pytest.mark.parametrize(("value", "cause"), [("+05:30", "no zone"), ("UTC+15", "no zone"), ("PST", "unknown")])
def test_other_zones_are_refused(value, cause):
    with pytest.raises(ConfigurationError, match=cause):
        zone(value)
