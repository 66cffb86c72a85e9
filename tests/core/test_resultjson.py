import json
import math
import re
from dataclasses import dataclass, field
from datetime import date, timedelta
from decimal import Decimal
from enum import Enum

import pydantic
import pytest
from hypothesis import given
from hypothesis import strategies as st

from later_plugins.core.errors import SerializationError
from later_plugins.core.resultjson import decode, encode
from tests.support.values import LOOKALIKES, TAGGED

TEXT = st.text() | st.lists(st.sampled_from(["{ ", " }", '"', "\\", "$date", ":", "2030-01-02", "NaN"])).map("".join)
PLAIN = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | TEXT
OTHER = st.datetimes(timezones=st.none() | st.timezones()) | st.dates() | st.times() | st.uuids() | st.binary()


def nests(leaves):
    return st.recursive(leaves, lambda inner: st.lists(inner) | st.dictionaries(TEXT, inner), max_leaves=10)


@given(nests(PLAIN | st.sampled_from(LOOKALIKES)))
def test_plain_json_is_stored_as_the_first_release_stored_it_and_reads_back(value):
    stored = json.dumps(value, separators=(",", ":"))
    assert (encode(value), decode(stored)) == (stored, value)


@given(nests(PLAIN | OTHER | st.decimals(allow_nan=False) | st.sampled_from(LOOKALIKES)))
def test_any_mixture_comes_back_equal(value):
    assert decode(encode(value)) == value


@pytest.mark.parametrize("value", TAGGED, ids=repr)
def test_a_tagged_value_is_json_and_keeps_its_type_zone_and_digits(value):
    text = encode(value)
    assert repr(decode(text)) == repr(value)
    assert decode(encode(json.loads(text))) == json.loads(text) != value


def test_a_zone_that_the_reader_lacks_leaves_the_offset():
    assert decode('{ "$datetime":"2030-01-02T00:00:00+01:00[No/Where]" }').isoformat() == "2030-01-02T00:00:00+01:00"


class Colour(Enum):
    RED = "red"


class Order(pydantic.BaseModel):
    price: Decimal
    colour: Colour
    link: pydantic.HttpUrl
    per_day: dict[date, set[int]]


@dataclass
class Box:
    content: object = None


@dataclass
class Unfilled:
    content: object = field(init=False)


def test_keys_become_text_and_dataclasses_and_models_dicts():
    order = Order(price="9.90", colour="red", link="https://example.com/", per_day={date.min: {1}})
    found = decode(encode({7: Box(Box(date.max)), 1.5: (order,), None: 0, False: 1}))
    fields = {"price": Decimal("9.90"), "colour": "red", "link": "https://example.com/", "per_day": {"0001-01-01": [1]}}
    assert found == {"7": {"content": {"content": date.max}}, "1.5": [fields], "null": 0, "false": 1}
    assert Order(**found["1.5"][0]) == order


def endless():
    box = Box()
    box.content = box
    return box


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ({1: "a", "1": "b"}, "result has the keys 1 and '1', which are one key as text"),
        ([Box({2: timedelta()})], "result[0]['content'][2] is of type timedelta"),
        ([date.min, math.inf], "result[1] is inf"),
        ({date.min: 1}, "keys must be text or numbers"),
        (Box, "result is of type type"),
        (Order, "result is of type ModelMetaclass"),
        (Unfilled(), "result is of type Unfilled, which could not be made JSON"),
        (endless(), "or contains itself"),
        (b"x" * 800_000, "larger than 1,048,576 bytes"),
        ([date.min, [[b""] * 100_000] * 100_000], "larger than 1,048,576 bytes"),
    ],
    ids=range(10),
)
def test_what_cannot_come_back_is_refused_with_its_path(value, message):
    with pytest.raises(SerializationError, match=re.escape(message)):
        encode(value)
