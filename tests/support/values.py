"""Results that JSON lacks, and plain JSON that looks like their tags."""

from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from uuid import UUID
from zoneinfo import ZoneInfo

TAGGED = [
    datetime(2030, 1, 2, 3, 4, 5, 6),
    datetime(2030, 1, 2, tzinfo=timezone(-timedelta(hours=3, minutes=30))),
    *(datetime(2030, 10, 27, 2, 30, tzinfo=ZoneInfo("Europe/Paris"), fold=fold) for fold in (0, 1)),
    date.min,
    time(1, 2, 3, 4, timezone.utc),
    Decimal("9.90"),
    UUID(int=1),
    b"\0\xff\xfe/",
    b"",
]
LOOKALIKES = [
    {"$date": "2030-01-02"},
    {"$decimal": "none"},
    {"__type__": "uuid", "__value__": 1},
    '{ "$date":"2030-01-02" }',
    {"{ ": "$date", "$date": "{ ", " }": "NaN"},
]
